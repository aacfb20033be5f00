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


def kept_for_the_message(model: torch.nn.Module, batch, sizes):
    failure = None
    for size in sizes:
        try:
            return model(batch[:size])
        except torch.OutOfMemoryError as error:
            failure = error  # warning: tensor-held-by-exception
    raise RuntimeError("no size fits") from failure


def kept_without_its_frames(model: torch.nn.Module, batch, sizes):
    failure = None
    for size in sizes:
        try:
            return model(batch[:size])
        except torch.OutOfMemoryError as error:
            error.__traceback__ = None
            failure = error
    raise RuntimeError("no size fits") from failure


def kept_with_no_further_attempt(model: torch.nn.Module, batches):
    for batch in batches:
        try:
            print(model(batch))
        except torch.OutOfMemoryError as error:
            failure = error
            break
    print(failure)


def released_before_the_next_attempt(model: torch.nn.Module, batch, sizes):
    for size in sizes:
        try:
            return model(batch[:size])
        except torch.OutOfMemoryError as error:
            failure = error
        print(failure)
        failure = None


def kept_on_the_last_attempt(model: torch.nn.Module, batch, sizes):
    for size in sizes:
        try:
            return model(batch[:size])
        except torch.OutOfMemoryError as error:
            if size == 1:
                failure = error
    raise failure


def given_to_a_helper(model: torch.nn.Module, batch, sizes):
    for size in sizes:
        try:
            return model(batch[:size])
        except torch.OutOfMemoryError as error:
            model.strip(error)
            failure = error
    raise failure
