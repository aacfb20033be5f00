"""Probes in a child process, so that an operator that crashes costs only its row."""

import os
import pickle
import resource
import sys
import traceback
import warnings
from typing import NoReturn

import torch
from definitions import Overload
from probe import Observation, probe

#: Processor time for one child, which a busy machine does not stretch.
_CPU_SECONDS = 120


def probe_rows(rows: list[list[Overload]]) -> dict[Overload, set[Observation]]:
    """Returns the observations of each overload, leaving out the rows that crash."""
    observed: dict[Overload, set[Observation]] = {}
    while rows:
        finished = _probe_until_crash(rows)
        for row, observations in zip(rows, finished):
            observed.update(zip(row, observations))
        # An earlier operator may have damaged the heap, so a row is blamed only if
        # it crashes as the first of a new child.
        if not finished:
            name = rows[0][0].name
            print(f"note: {name} crashed; using its definition", file=sys.stderr)
        rows = rows[len(finished) or 1 :]
    return observed


def _probe_until_crash(rows: list[list[Overload]]) -> list[list[set[Observation]]]:
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reader)
        _run_child(rows, writer)

    os.close(writer)
    finished = []
    with open(reader, "rb") as pipe:
        while pipe.peek(1):
            finished.append(pickle.load(pipe))
    _, status = os.waitpid(child, 0)
    if os.WIFEXITED(status) and status != 0:
        raise RuntimeError(f"probing {rows[len(finished)][0].name} failed")
    return finished


def _run_child(rows: list[list[Overload]], writer: int) -> NoReturn:
    try:
        _prepare_child()
        with open(writer, "wb") as pipe:
            for row in rows:
                torch.default_generator.manual_seed(0)
                pipe.write(pickle.dumps([probe(overload) for overload in row]))
                pipe.flush()
        os._exit(0)
    finally:
        # Reached only by an exception, which must not unwind the parent's frames.
        traceback.print_exc(file=sys.stdout)
        sys.stdout.flush()
        os._exit(1)


def _prepare_child() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Deprecated operators and bad arguments make libtorch write to stderr.
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    # oneDNN's kernels depend on the processor, and check fewer sizes.
    torch._C._set_mkldnn_enabled(False)
