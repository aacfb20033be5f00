# RUN: %check_tensorlife %s --checks=-*,tensor-held-by-exception
import torch


def halved(engine, batch):
    try:
        return engine.infer(batch)
    except torch.cuda.OutOfMemoryError:
        torch.cuda.empty_cache()
        return engine.infer(batch.first_half)  # warning: tensor-held-by-exception


def skipped(engine, batch, progress):
    try:
        progress.advance(1)
        return engine.infer(batch)
    except torch.cuda.OutOfMemoryError:
        progress.advance(0)
        return engine.placeholder(batch)
