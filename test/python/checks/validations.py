# RUN: %check_tensorlife %s --checks=-*,tensor-missing-no-grad
import megengine.module
import torch
from diffusers import DiffusionPipeline
from torch import nn


def validate(model, loader, metric):
    model.eval()
    for batch in loader:
        metric.update(model(batch))  # warning: tensor-missing-no-grad


def features(model, batch):
    model.eval()
    return model(batch)


def with_helpers(loader, metric, engine):
    model = nn.Linear(8, 8)
    for batch in loader:
        model(batch).sum().backward()
    validate(model, loader, metric)  # note: called here with no guard
    engine.minimise(features(model, loader))


def inline(loader, metric):
    model = nn.Linear(8, 8)
    for _ in range(10):
        for batch in loader:
            model(batch).sum().backward()
        model.eval()
        for batch in loader:
            metric.update(model(batch))  # warning: tensor-missing-no-grad


def distil(student: nn.Linear, teacher, loader, optimizer, engine):
    teacher.eval()
    for batch in loader:
        optimizer.zero_grad()
        engine.minimise(student(batch))


def pretrain_and_distil(teacher, loader, optimizer, engine):
    student = nn.Linear(8, 8)
    student(loader).sum().backward()
    distil(student, teacher, loader, optimizer, engine)


class Agent:
    def __init__(self):
        self.net = nn.Linear(8, 8)

    def respond(self, batch):
        if batch.has_labels:
            self._learn(batch)
        else:
            self._guess(batch)

    def _learn(self, batch):
        self.net(batch).sum().backward()

    #=> @torch.no_grad()
    def _guess(self, batch):
        print(self.net(batch).argmax().item())  # warning: tensor-missing-no-grad


class Oracle:
    def __init__(self):
        self.net = nn.Linear(8, 8)

    def respond(self, batch):
        print(self.net(batch).argmax().item())


def converse(agents, batch):
    with torch.no_grad():
        for agent in agents:
            agent.respond(batch)


class Quantiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(8, 64)

    def forward(self, signal):
        return self.encoder(signal).argmax(-1)


class Bootstrap(nn.Module):
    def __init__(self):
        super().__init__()
        self.online = nn.Linear(8, 8)
        self.target = nn.Linear(8, 8)

    def forward(self, view):
        #=> with torch.no_grad():
        wanted = self.target(view).detach()  # warning: tensor-missing-no-grad #=>     wanted = self.target(view).detach()
        return self.online(view) - wanted


def paint(latents: torch.Tensor):
    pipeline = DiffusionPipeline.from_pretrained("somewhere")
    pipeline.to("cuda")
    for _ in range(4):
        print(pipeline(latents=latents, num_inference_steps=20).images)


class Elsewhere(megengine.module.Module):
    def forward(self, rows):
        if self.training:
            return rows * 2
        return rows


def run_elsewhere(loader):
    model = Elsewhere()
    model.eval()
    for batch in loader:
        print(model(batch))


class Tutor:
    def examine(self, batch):
        self._answer(batch)  # note: called here with no guard

    def _answer(self, batch):
        raise NotImplementedError


class First(Tutor):
    def _answer(self, batch):
        print(0)


class Second(Tutor):
    def _answer(self, batch):
        print(1)


class Third(Tutor):
    def _answer(self, batch):
        print(2)


class Fourth(Tutor):
    def _answer(self, batch):
        print(3)


class Fifth(Tutor):
    def _answer(self, batch):
        layer = nn.Linear(8, 8)
        layer.eval()
        batch.report(layer(batch.rows))  # warning: tensor-missing-no-grad


class Hinge(torch.autograd.Function):
    @staticmethod
    def forward(ctx, scores):
        return scores.clamp(min=0).sum()


def with_own_operator(model: nn.Linear, loader):
    for batch in loader:
        loss = Hinge.apply(model(batch))
        loss.backward()


class Pair:
    def __init__(self):
        self.nets = {"maker": nn.Linear(8, 8), "judge": nn.Linear(8, 1)}

    def validate(self, batches, criteria):
        for name in self.nets:
            self.nets[name].eval()
        for x in batches:
            print(criteria["l1"](self.nets["maker"](x), x))  # warning: tensor-missing-no-grad
