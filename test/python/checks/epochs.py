# RUN: %check_tensorlife %s
# What the steps collect for an epoch's end has to be emptied there.
import collections

import lightning
import torch


class Forgets(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)
        self.outputs = []

    def validation_step(self, batch, index):
        self.outputs.append(self.net(batch.cuda()))  # warning: tensor-container-outlives-loop

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.outputs).std())


class Clears(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)
        self.outputs = []

    def validation_step(self, batch, index):
        self.outputs.append(self.net(batch.cuda()))

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.outputs).std())
        self.outputs.clear()


class StartsAfresh(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)

    def on_validation_epoch_start(self):
        self.outputs = []

    def validation_step(self, batch, index):
        self.outputs.append(self.net(batch.cuda()))

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.outputs).std())


class HasOneEpoch(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)
        self.outputs = []

    def test_step(self, batch, index):
        self.outputs.append(self.net(batch.cuda()))

    def on_test_epoch_end(self):
        self.log("spread", torch.cat(self.outputs).std())


class DropsAKey(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)
        self.stages = collections.defaultdict(list)

    def validation_step(self, batch, index):
        self.stages["val"].append(self.net(batch.cuda()))

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.stages["val"]).std())
        del self.stages["val"]


class ComputesTheName(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)
        self.vals = []

    def validation_step(self, batch, index):
        self.vals.append(self.net(batch.cuda()))

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.vals).std())
        setattr(self, self.stage + "s", [])


class LeavesItToACallback(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 8)
        self.results = []

    def validation_step(self, batch, index):
        self.results.append(self.net(batch.cuda()))

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.results).std())


class Resets(lightning.Callback):
    def on_validation_start(self, trainer, module):
        module.results = []
