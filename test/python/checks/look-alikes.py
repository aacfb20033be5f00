# RUN: %check_tensorlife %s
# Correct code that resembles a bug. The one warning shows that the file is read.
import random

import torch
from diffusers import DiffusionPipeline
from torch import nn


def a_pipeline_is_no_model(prompts):
    pipeline = DiffusionPipeline.from_pretrained("painter")
    pipeline.to("cuda")
    images = []
    for prompt in prompts:
        images.append(pipeline(prompt).images[0])
    print(images)


def what_is_moved_and_given_tensors_is_one(path):
    model = torch.load(path)
    model.to("cuda")
    print(model(torch.rand(4, 8)).argmax().item())  # warning: tensor-missing-no-grad


def only_the_training_loss_has_a_graph(model, criterion, batches):
    for x, y in batches:
        loss = criterion(model(x), y)
        loss.backward()
    for x, y in batches:
        with torch.no_grad():
            output = model(x)
        loss = criterion(output, y)
        print(loss.item())


def counts_parameters(model):
    count = 0
    for weight in model.parameters():
        count += weight.ds_numel
    print(count)


def gathers_views_of_weights(model):
    weights = []
    for layer in model.modules():
        weights.append(layer.weight.T)
    print([weight.shape for weight in weights], list(model.parameters()))


def compiles_a_plain_function(function):
    torch.compile(function)(torch.rand(8))


def every_operand_passes_its_graph_on():
    model = nn.Linear(8, 8)
    _, wide = torch.broadcast_tensors(torch.rand(4, 8), model(torch.rand(8)))
    wide.sum().backward()
    values = model(torch.rand(8))
    torch.sparse_coo_tensor(torch.arange(8)[None], values).sum().backward()


def restore(model, path, device="cpu"):
    model.load_state_dict(torch.load(path, map_location=device))


def the_default_device_is_the_host(model):
    restore(model, "weights.pt")


def a_file_may_hold_anything():
    series = torch.load("series.pt")
    batch = torch.from_numpy(series)
    nn.Linear(8, 8)(batch).sum().backward()


class Stack(nn.Module):
    def __init__(self, extractor):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(8, 8), nn.Linear(8, 8)])
        self.extractor = extractor
        self.width = self.layers[0](torch.zeros(1, 8)).shape[1]

    def forward(self, x):
        states = []
        for layer in self.layers:
            x = layer(x)
            states.append(x.tanh())
        return x, torch.stack(states)

    def fill_hooks(self, x):
        self.extractor(x)


def drops_a_layers_states(extractor):
    output, _ = Stack(extractor)(torch.rand(4, 8))
    output.sum().backward()


def repeat(block, count):
    return nn.Sequential(*[block() for _ in range(count)])


class Block(nn.Module):
    def forward(self, x):
        return x * 2


class Group(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = repeat(Block, 2)

    def forward(self, x):
        return self.body(x) + x


class Nested(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(8, 8)
        self.body = repeat(Group, 2)

    def forward(self, x):
        x = self.first(x)
        return self.body(x)


def cut(state):
    if isinstance(state, (str, bytes)):
        return state
    return state.detach()


def a_helper_detaches_the_state(model: nn.Module, batches):
    state = torch.zeros(8)
    for batch in batches:
        output, state = model(batch, cut(state))
        output.sum().backward()


def one_score_is_not_one_for_each_token(model: nn.Module, batches):
    for x, y in batches:
        scores = model(x.cuda())
        loss = nn.BCEWithLogitsLoss()(scores.view(-1), y)
        loss.backward()


def experts_add_into_picked_rows():
    expert, total = nn.Linear(8, 8), torch.zeros(4, 8)
    rows = torch.tensor([0, 2])
    total[rows] += expert(torch.rand(2, 8))
    total.sum().backward()


def a_function_picks_the_device(model, path):
    model.load_state_dict(torch.load(path, map_location=(lambda storage, _: storage)))


def shuffling_copies_nothing(device):
    masks = []
    for _ in range(8):
        masks.append(torch.zeros(512, 512, device=device))
    random.shuffle(masks)
    return torch.stack(masks)
