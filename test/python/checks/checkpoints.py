# RUN: %check_tensorlife %s
# Checkpoints that name no device, in a project that trains on one.
import torch


def train(model, batches):
    model.cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for x in batches:
        model(x.cuda()).mean().backward()
        optimizer.step()
    torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, "last.pt")


def resume(model, optimizer):
    state = torch.load("last.pt")  # warning: tensor-load-on-device # note: with no map_location
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])


def resume_by_way_of_the_host(model):
    state = torch.load("last.pt", map_location="cpu")
    model.load_state_dict(state["model"])


def read_only_the_epoch():
    return torch.load("last.pt")["epoch"]


def resume_and_hand_back(model, device):
    state = torch.load("last.pt", map_location=device)  # warning: tensor-load-on-device
    model.load_state_dict(state["model"])
    return state


class Pretrained(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.load_state_dict(torch.load("last.pt")["model"])


def fill(model):
    model.load_state_dict(torch.load("last.pt")["model"])


def fill_before_the_move():
    model = torch.nn.Linear(8, 8)
    fill(model)
    return model.cuda()


def downloaded(model: torch.nn.Module, url, device):
    model.load_state_dict(torch.hub.load_state_dict_from_url(url, None, device))  # warning: tensor-load-on-device


def downloaded_to_the_host(model: torch.nn.Module, url):
    model.load_state_dict(torch.hub.load_state_dict_from_url(url))
