# RUN: %check_tensorlife %s --checks=-*,tensor-dead-local
import torch
import torch.nn.functional as F
from peft import get_peft_model
from torch import nn
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification


def causal(accelerator, loader, config):
    model = get_peft_model(AutoModelForCausalLM.from_pretrained("somewhere"), config)
    model, loader = accelerator.prepare(model, loader)
    for batch in loader:
        outputs = model(**batch)  # warning: tensor-dead-local
        loss = outputs.loss
        #=> del outputs
        accelerator.backward(loss)


def keeps_logits_into_the_next_pass(loader):
    model = AutoModelForCausalLM.from_pretrained("somewhere").cuda()
    for batch in loader:
        #=> scores = None
        #=> outputs = None
        outputs = model(**batch)  # warning: tensor-dead-local
        loss, scores = outputs.loss, outputs.logits
        loss.backward()
        print(scores.argmax(-1))


def classifier(loader):
    model = AutoModelForSequenceClassification.from_pretrained("somewhere").cuda()
    for batch in loader:
        outputs = model(**batch)
        loss = outputs.loss
        loss.backward()


def unknown_criterion(model: nn.Module, criterion, loader):
    for tokens, labels in loader:
        scores = model(tokens)  # warning: tensor-dead-local
        loss = criterion(scores.view(-1, 50000), labels.view(-1))
        loss.backward()  # note: not applied


def regression(model: nn.Module, criterion, loader):
    for rows, labels in loader:
        scores = model(rows)
        loss = criterion(scores.view(-1), labels.view(-1))
        loss.backward()


@torch.no_grad()
def after_prompt(policy: nn.Module, critic: nn.Module, tokens, start):
    output = policy(tokens)  # warning: tensor-dead-local
    best = output.logits[:, start:-1].amax(-1)
    return best, critic(tokens)


@torch.no_grad()
def slice_is_read_later(policy: nn.Module, critic: nn.Module, tokens, start):
    output = policy(tokens)
    response = output.logits[:, start:-1]
    values = critic(tokens)
    return response.amax(-1), values


@torch.no_grad()
def projection(first: nn.Linear, second: nn.Linear, rows: torch.Tensor):
    steps = first.weight @ rows.transpose(1, 2)
    return second(rows) * 2 + second(steps.sum(1)) + second(rows)


def regrouped_under_another_name(model: torch.nn.Module, batches):
    for tokens, targets in batches:
        scores = model(tokens.cuda())
        scores = scores.view(-1, 50000).float()  # warning: tensor-dead-local
        loss = nn.functional.cross_entropy(scores, targets.cuda().view(-1))
        #=> del scores
        loss.backward()


@torch.no_grad()
def weighted_values_are_no_scores(first: nn.Linear, second: nn.Linear, rows: torch.Tensor):
    mixed = first(rows).softmax(-1) @ rows.transpose(1, 2)
    return second(rows) * 2 + second(mixed.sum(1)) + second(rows)


def widened(model: nn.Module, loader):
    for tokens, labels in loader:
        scores = model(tokens.cuda())  # warning: tensor-dead-local
        loss = F.cross_entropy(scores.flatten(0, 1).float(), labels.flatten())
        #=> del scores
        loss.backward()


def widened_classes(model: nn.Module, loader):
    for tokens, labels in loader:
        scores = model(tokens.cuda())
        loss = F.cross_entropy(scores.float(), labels)
        loss.backward()


def picked_for_each_token(model: nn.Module, loader):
    for tokens, labels in loader:
        scores = model(tokens.cuda())  # warning: tensor-dead-local
        loss = -scores.log_softmax(-1).gather(2, labels.unsqueeze(2)).mean()
        #=> del scores
        loss.backward()


def picked_for_each_sample(model: nn.Module, loader):
    for tokens, labels in loader:
        scores = model(tokens.cuda())
        loss = -scores.log_softmax(-1).gather(1, labels.unsqueeze(1)).mean()
        loss.backward()


def merged_by_sizes(model: nn.Module, loader, criterion, rows, length):
    for tokens, labels in loader:
        scores = model(tokens.cuda())  # warning: tensor-dead-local
        loss = criterion(scores.view(rows * length, -1), labels.view(rows * length))
        loss.backward()


@torch.no_grad()
def generate(model: nn.Module, tokens):
    for _ in range(100):
        output = model(tokens)  # warning: tensor-dead-local
        chosen = output.logits[:, -1, :].argmax(-1, keepdim=True)
        tokens = torch.cat([tokens, chosen], 1)
    return tokens


@torch.no_grad()
def last_class(model: nn.Module, loader):
    for batch in loader:
        output = model(batch)
        print(output.logits[:, -1].mean())
