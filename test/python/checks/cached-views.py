# RUN: %check_tensorlife %s
# A module that keeps a few frames for its next call keeps the whole activation.
import torch
from torch import nn

FRAMES = 2


class Streaming(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(64, 64, 3)
        self.tail = torch.zeros(1, 64, FRAMES)

    @torch.no_grad()
    def forward(self, chunk):
        joined = torch.cat([self.tail, chunk], dim=2)
        self.tail = joined[:, :, -FRAMES:]  # warning: tensor-view-pins-storage #=> self.tail = joined[:, :, -FRAMES:].clone()
        return self.conv(joined)


class Copying(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(64, 64, 3)

    def forward(self, chunk):
        hidden = self.conv(chunk)
        self.tail = hidden[:, :, -FRAMES:].detach().clone()
        return hidden.relu()


class KeepsAll(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(64, 64, 3)

    @torch.no_grad()
    def forward(self, chunk):
        self.hidden = self.conv(chunk)
        self.tail = self.hidden[:, :, -FRAMES:]
        return self.hidden.relu()


class Window(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(64, 64, 3)

    @torch.no_grad()
    def forward(self, chunk, window):
        hidden = self.conv(chunk)
        self.tail = hidden[:, :, -window:]
        return hidden.relu()


class Forgets(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(64, 64, 3)

    @torch.no_grad()
    def forward(self, chunk):
        hidden = self.conv(chunk)
        self.tail = hidden[:, :, -FRAMES:]
        result = hidden + self.tail.mean()
        self.tail = None
        return result


class Tap(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(64, 64, 3)

    def forward(self, chunk):
        hidden = self.conv(chunk)
        self.tail = hidden[:, :, -FRAMES:]  # warning: tensor-view-pins-storage
        return hidden


class Doubling(nn.Module):
    def forward(self, hidden):
        return hidden.mul_(2)


@torch.no_grad()
def a_later_layer_may_write_to_the_base(chunks):
    layers = nn.Sequential(Tap(), Doubling()).cuda()
    for chunk in chunks:
        print(layers(chunk).sum().item())
