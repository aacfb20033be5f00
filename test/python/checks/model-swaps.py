# RUN: %check_tensorlife %s
# A model that goes to the device while the one that it replaces is there.
import timm
import torch
from diffusers import StableDiffusionPipeline

pipeline = None
loaded = None


def choose(name):
    global pipeline, loaded
    if name != loaded:
        pipeline = StableDiffusionPipeline.from_pretrained(name).to("cuda")  # warning: tensor-allocate-before-free
        loaded = name


def paint(name, prompt):
    choose(name)
    return pipeline(prompt).images[0]


@torch.no_grad()
def one_after_another(names, batch):
    for name in names:
        model = timm.create_model(name).cuda()  # warning: tensor-allocate-before-free
        print(model(batch).mean().item())


@torch.no_grad()
def released_first(names, batch):
    for name in names:
        model = timm.create_model(name).cuda()
        print(model(batch).mean().item())
        del model


@torch.no_grad()
def moved_once_the_old_one_has_gone(names, batch):
    for name in names:
        model = timm.create_model(name)
        model = model.cuda()
        print(model(batch).mean().item())


@torch.no_grad()
def offloaded_first(names, batch):
    for name in names:
        model = timm.create_model(name).cuda()
        print(model(batch).mean().item())
        model.cpu()


@torch.no_grad()
def kept_for_an_ensemble(names, batch):
    members = []
    for name in names:
        model = timm.create_model(name).cuda()
        members.append(model)
    print(sum(member(batch) for member in members).mean().item())


class Lazy:
    def __init__(self):
        self.model = None

    @torch.no_grad()
    def score(self, batch):
        if self.model is None:
            self.model = timm.create_model("resnet50").cuda()
        return self.model(batch).mean().item()


class Flagged:
    def __init__(self):
        self.ready = False

    def ensure(self):
        if self.ready:
            return
        self.model = timm.create_model("resnet50").cuda()
        self.ready = True


def loaded_once(batches):
    holder = Flagged()
    for _ in batches:
        holder.ensure()


def retried():
    for _ in range(3):
        try:
            model = timm.create_model("resnet50").cuda()
            print("loaded")
            break
        except OSError:
            continue


def tests_that_exclude_each_other(kind):
    if kind == "small":
        model = timm.create_model("resnet18").cuda()
    if kind == "large":
        model = timm.create_model("resnet152").cuda()


def shares_its_parts(unet, schedulers):
    for scheduler in schedulers:
        painter = StableDiffusionPipeline.from_pretrained("base", unet=unet, scheduler=scheduler).to("cuda")
        painter("a cat")
