# RUN: %check_tensorlife %s
import lightning
import torch
import transformers
from torch import nn


class Regressor(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(8, 1)
        self.outputs = []
        self.errors = []

    def training_step(self, batch, index):
        output = {"loss": self.layer(batch).mean()}
        self.outputs.append(output)  # warning: tensor-undetached-log
        return output

    def on_train_epoch_end(self):
        self.log("loss", torch.stack([step["loss"] for step in self.outputs]).mean())
        self.outputs.clear()

    def validation_step(self, batch, index):
        self.errors.append(self.layer(batch).mean())

    def on_validation_epoch_end(self):
        self.log("error", torch.stack(self.errors).mean())
        self.errors.clear()


class PreferenceTrainer(transformers.Trainer):
    def __init__(self):
        self.history = {"train": []}

    def remember(self, value):
        self.history["train"].append(value)  # warning: tensor-undetached-log

    def compute_loss(self, model, inputs, return_outputs=False):
        scores = model(**inputs).logits.log_softmax(-1)
        self.remember(scores.max())
        return scores.mean()
