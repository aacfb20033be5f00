"""Tests for the pytest plugin to judge.

The comments in capitals are what FileCheck expects of pytest's output.
"""

import os
import subprocess
import sys
import threading
import unittest
from pathlib import Path
from typing import Any

import pytest
import tensorlife
import torch

MIB = 1 << 18
KEPT: list[Any] = [torch.ones(16 * MIB)]

pytestmark = pytest.mark.tensorlife(limit="64MiB")


def grow() -> None:
    for _ in range(12):
        # TEXT: test_grows
        # TEXT: test_judged.py:[[@LINE+2]]: growth: {{.*}} 1.0 MiB a step
        # TEXT: held by {{.*}}KEPT[*]
        KEPT.append(torch.ones(MIB))
        tensorlife.step()


@pytest.fixture
def model() -> Any:
    return torch.ones(16 * MIB)


# RESULT: test_grows FAILED
def test_grows() -> None:
    grow()


# Neither the import, the fixture nor the last test counts.
# RESULT: test_within_its_limit PASSED
@pytest.mark.tensorlife(limit="3MiB")
def test_within_its_limit(model: Any) -> None:
    KEPT.clear()
    assert model[: 3 * MIB].neg().numel()


# RESULT: test_over_its_limit FAILED
@pytest.mark.tensorlife(limit=3 << 20)
def test_over_its_limit() -> None:
    # TEXT: test_judged.py:[[@LINE+1]]: limit: the peak of 4.0 MiB on cpu
    assert torch.empty(4 * MIB).numel()


# RESULT: test_known_growth PASSED
@pytest.mark.tensorlife(suppress="growth:grow")
def test_known_growth() -> None:
    grow()


# RESULT: test_expected_to_fail XFAIL
@pytest.mark.xfail(strict=True)
def test_expected_to_fail() -> None:
    grow()


# RESULT: test_without_tensors PASSED
def test_without_tensors() -> None:
    assert os.getpid()


# RESULT: test_in_a_changed_world PASSED
def test_in_a_changed_world(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(Path.cwd().root)
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setenv("LD_PRELOAD", "absent")
    assert torch.empty(MIB).numel()


# RESULT: test_own_error FAILED
def test_own_error() -> None:
    # TEXT: RuntimeError: {{.*}}can't allocate memory
    # TEXT: Captured tensorlife call
    # TEXT: test_judged.py:[[@LINE+1]]: out-of-memory
    torch.empty(1 << 50)


# RESULT: test_children FAILED
@pytest.mark.tensorlife(limit="1MiB")
def test_children() -> None:
    # TEXT: limit: the peak of 5.0 MiB
    # TEXT-COUNT-2: {{pid [0-9]+ .* cpu +[25].0 MiB}}
    if os.fork() == 0:
        torch.empty(2 * MIB)
        os._exit(0)
    os.wait()
    code = "import torch; torch.empty(5 << 18)"
    subprocess.run([sys.executable, "-c", code], check=True)


# RESULT: test_leaves_a_cache PASSED
def test_leaves_a_cache() -> None:
    """A later test may read it, so it is not idle."""
    KEPT.append(torch.ones(8 * MIB))
    assert torch.ones(MIB).neg().numel()


ENTERED, RELEASED = threading.Event(), threading.Event()
LIBRARY = torch.library.Library("judged", "DEF")
LIBRARY.define("block(Tensor self) -> ()")


def block(tensor: Any) -> None:
    ENTERED.set()
    RELEASED.wait()


LIBRARY.impl("block", block, "CPU")
BLOCKED = threading.Thread(
    target=lambda: torch.ops.judged.block(torch.ones(MIB)), daemon=True
)


# RESULT: test_leaves_an_operator_running PASSED
def test_leaves_an_operator_running() -> None:
    BLOCKED.start()
    assert ENTERED.wait()


# The end of that operator is no use of this test's first block.
# RESULT: test_idle FAILED
def test_idle() -> None:
    # TEXT: test_judged.py:[[@LINE+1]]: idle
    early = torch.ones(4 * MIB)
    torch.ones(3 * MIB).neg()
    RELEASED.set()
    BLOCKED.join()
    del early


# RESULT: test_wrong_keyword ERROR
@pytest.mark.tensorlife(limt="1MiB")
def test_wrong_keyword() -> None:
    raise AssertionError


class Case(unittest.TestCase):
    # RESULT: test_of_unittest FAILED
    def test_of_unittest(self) -> None:
        grow()


# TEXT: tensorlife: the highest peaks
# TEXT-NEXT: 12.0 MiB test_judged.py::
# TEXT: FAILED test_judged.py::test_grows - {{.*}}tensorlife found: growth{{$}}
# TEXT: 6 failed, 6 passed, 1 xfailed, {{.*}}1 error
