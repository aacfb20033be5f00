# RUN: %check_tensorlife %s --checks=-*,tensor-dead-local
import torch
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
