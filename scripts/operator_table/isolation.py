"""Probes in child processes, so that an operator that crashes costs only its row."""

import os
import pickle
import resource
import sys
import traceback
import warnings

import torch
from definitions import Overload
from probe import Observation, probe

#: Processor time, which a busy machine does not stretch. A batch takes a few seconds.
_CPU_SECONDS = 60

#: Rows for each child. A fork costs more than most rows do.
_BATCH_SIZE = 8


def probe_rows(rows: list[list[Overload]]) -> dict[Overload, set[Observation]]:
    """Returns the observations of each overload, leaving out the rows that crash."""
    observed: dict[Overload, set[Observation]] = {}
    for start in range(0, len(rows), _BATCH_SIZE):
        observed |= _bisect(rows[start : start + _BATCH_SIZE])
    return observed


def _bisect(rows: list[list[Overload]]) -> dict[Overload, set[Observation]]:
    overloads = [overload for row in rows for overload in row]
    observations = _probe_in_child(overloads)
    if observations is not None:
        return dict(zip(overloads, observations))
    if len(rows) == 1:
        name = overloads[0].name
        print(f"note: {name} crashed; using its definition", file=sys.stderr)
        return {}
    middle = len(rows) // 2
    return _bisect(rows[:middle]) | _bisect(rows[middle:])


def _probe_in_child(overloads: list[Overload]) -> list[set[Observation]] | None:
    """Returns the observations of each overload, or None if a signal ended it."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            _prepare_child()
            with open(writer, "wb") as pipe:
                pickle.dump([probe(overload) for overload in overloads], pipe)
            os._exit(0)
        finally:
            # Reached only by an exception, which must not unwind the parent's frames.
            traceback.print_exc(file=sys.stdout)
            sys.stdout.flush()
            os._exit(1)

    os.close(writer)
    with open(reader, "rb") as pipe:
        data = pipe.read()
    _, status = os.waitpid(child, 0)
    if os.WIFSIGNALED(status):
        return None
    if status != 0:
        raise RuntimeError(f"probing failed in the batch of {overloads[0].name}")
    observations: list[set[Observation]] = pickle.loads(data)
    return observations


def _prepare_child() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Deprecated operators and bad arguments make libtorch write to stderr.
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    torch.default_generator.manual_seed(0)
