# RUN: %check_tensorlife %s --checks=-*,tensor-view-pins-storage
import torch


class Viewing:
    def __init__(self, model: torch.nn.Module):
        self.model = model.cuda()
        self.seen = {}
        self.model.register_forward_hook(self.keep)

    def keep(self, module, inputs, output):
        self.seen["last"] = output.detach()

    @torch.no_grad()
    def run(self, loader):
        tokens = []
        for batch in loader:
            self.model(batch.cuda())
            tokens.append(self.seen["last"][:, 0, :])  # warning: tensor-view-pins-storage
        return torch.cat(tokens).sum()


class Copying:
    def __init__(self, model: torch.nn.Module):
        self.model = model.cuda()
        self.seen = {}
        self.model.register_forward_hook(self.keep)

    def keep(self, module, inputs, output):
        self.seen["last"] = output.detach()

    @torch.no_grad()
    def run(self, loader):
        tokens = []
        for batch in loader:
            self.model(batch.cuda())
            tokens.append(self.seen["last"][:, 0, :].clone())
        return torch.cat(tokens).sum()
