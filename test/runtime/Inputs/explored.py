"""A run whose page the tests explore. It peaks at 17 MiB, and needs 5 of them."""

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


main()
