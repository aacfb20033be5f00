"""A run whose page the tests explore. It peaks at 17 MiB, and needs 5 of them."""

import sys
import time
from typing import Any

import tensorlife
import torch

MIB = 1 << 18


def measure(weight: Any) -> Any:
    return weight.detach() * 2  # </script><!--


def main() -> None:
    weight = torch.ones(MIB)
    time.sleep(0.5)
    history = []
    for _ in range(12):
        history.append(measure(weight))
        weight.repeat(4).sum()
        tensorlife.step()
    del history
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 0):
        torch.empty(1)


main()
