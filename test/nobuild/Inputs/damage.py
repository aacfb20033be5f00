"""Writes copies of a correct program, each with errors of its own."""

import random
import re
import sys
from pathlib import Path

PROGRAM = """#include <torch/torch.h>
namespace {
struct Trainer {
  torch::nn::Linear net{4, 4};
  std::vector<torch::Tensor> losses;
  TYPE extra;
  void collect(torch::Tensor input, TYPE count) {
    for (int step = 0; step < VALUE; ++step) {
      auto output = net(input * VALUE);
      losses.push_back(output.sum(VALUE));
    }
  }
  void update(TYPE rate) {
    auto total = torch::stack(losses, VALUE).sum();
    if (VALUE)
      total.backward();
    losses.clear();
  }
  float score(TYPE size) { return net(torch::ones({VALUE})).sum().item<float>(); }
};
}
int main() {
  Trainer trainer;
  trainer.collect(torch::ones({4}), VALUE);
  trainer.update(VALUE);
  torch::NoGradGuard guard;
  return trainer.score(VALUE) > 0;
}
"""
DAMAGE = {
    "TYPE": ["lib::Size", "Unknown", "std::absent", "lib::Box<int, 3>", "int::x"],
    "VALUE": ["lib::size()", "LIMIT", "std::absent", '"a" * "b"', "lib::Box<2>::n"],
}


def main(seed: int, count: int) -> None:
    dice = random.Random(seed)

    def fill(hole: re.Match[str]) -> str:
        if dice.random() < 0.25:
            return dice.choice(DAMAGE[hole[0]])
        return "int" if hole[0] == "TYPE" else "1"

    for number in range(count):
        Path(f"copy{number}.cpp").write_text(re.sub("TYPE|VALUE", fill, PROGRAM))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
