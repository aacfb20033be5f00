# RUN: %check_tensorlife %s
# A backward pass goes through a model that no optimizer has.
import copy

import peft
import timm
import torch
import torch.nn.functional as F
import torchvision
from torch import nn

from elsewhere import freeze


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(8, 8)
        self.head = nn.Linear(8, 2)

    def forward(self, x):
        return self.head(self.body(x))


def distil(batches):
    teacher, student = timm.create_model("large").eval(), Net()
    optimizer = torch.optim.Adam(student.parameters())
    for x in batches:
        soft = teacher(x.cuda())  # warning: tensor-missing-no-grad
        F.mse_loss(student(x), soft).backward()
        optimizer.step()


class Agent:
    def __init__(self):
        self.online = Net()
        self.target = copy.deepcopy(self.online)
        self.optimizer = torch.optim.Adam(self.online.parameters())

    def update(self, now, later):
        wanted = self.target(later)  # warning: tensor-missing-no-grad
        F.mse_loss(self.online(now), wanted).backward()
        self.optimizer.step()
        for new, old in zip(self.online.parameters(), self.target.parameters()):
            old.data.lerp_(new.data, 0.01)


def a_gradient_passes_through(batches):
    judge, maker = Net(), Net()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()  # warning: tensor-missing-no-grad
        optimizer.step()


def it_is_frozen(batches):
    judge, maker = Net().requires_grad_(False), Net()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def unknown_code_gets_it(batches):
    judge, maker = Net(), Net()
    freeze(judge)
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def it_is_made_elsewhere(judge: nn.Module, batches):
    maker = Net()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def both_are_in_groups(batches):
    judge, maker = Net(), Net()
    optimizer = torch.optim.Adam([{"params": judge.parameters()}, {"params": maker.parameters()}])
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def a_part_of_a_copy_is_trained(batches):
    maker = Net()
    judge = copy.deepcopy(maker)
    optimizer = torch.optim.Adam(list(judge.head.parameters()) + list(maker.parameters()))
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def it_is_updated_by_hand(batches):
    judge, maker = Net(), Net()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()
        for weight in judge.parameters():
            weight.data -= 0.1 * weight.grad


def it_is_returned(batches):
    judge, maker = Net(), Net()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()
    return judge


def it_has_no_weights(batches):
    maker = Net()
    judge = nn.LayerNorm(2, elementwise_affine=False)
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def its_weight_is_tied(batches):
    maker = Net()
    judge = nn.Linear(8, 8, bias=False)
    judge.weight = maker.body.weight
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def its_weights_go_by_another_name(batches):
    maker = Net()
    judge = nn.Linear(2, 2)
    optimizer = torch.optim.Adam([*judge._parameters.values(), *maker.parameters()])
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def it_is_loaded_frozen(batches):
    maker = Net()
    judge = peft.AutoPeftModel.from_pretrained("adapter")
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def it_only_preprocesses(batches):
    maker = Net()
    judge = torchvision.models.ResNet50_Weights.DEFAULT.transforms()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward()
        optimizer.step()


def the_pass_names_its_inputs(batches):
    maker = Net()
    judge = Net()
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        judge(maker(x)).mean().backward(inputs=list(maker.parameters()))
        optimizer.step()


class SelfTraining(Net):
    def __init__(self):
        super().__init__()
        self.optimizer = torch.optim.Adam(self.parameters())


def a_copy_has_its_own_optimizer(batches):
    twin = copy.deepcopy(SelfTraining())
    for x in batches:
        twin(x).mean().backward()
        twin.optimizer.step()


def switch(model, trains):
    for weight in model.parameters():
        weight.requires_grad = trains


def a_copy_of_an_argument_is_frozen(maker: Net, batches):
    judge = copy.deepcopy(maker)
    switch(judge, False)
    optimizer = torch.optim.Adam(maker.parameters())
    for x in batches:
        F.mse_loss(maker(x), judge(x)).backward()
        optimizer.step()
