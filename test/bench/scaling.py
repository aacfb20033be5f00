#!/usr/bin/env python3
"""Measures how the analysis grows with each way in which a program can be large.

Usage: test/bench/scaling.py [--command PROGRAM] -- COMPILER-FLAG...
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

PRELUDE = """#include <torch/torch.h>
torch::Device device();
bool flip();
using torch::Tensor;
"""

# Twenty lines, with a training loop, a list, a branch and some bugs.
PHASE = """  {
    std::vector<Tensor> norms, samples;
    for (int step = 0; step < 8; ++step) {
      Tensor input = torch::rand({256, 512}, device());
      Tensor output = model(input).tanh();
      Tensor loss = torch::mse_loss(output, input);
      if (flip())
        continue;
      loss.backward();
      norms.push_back(output.norm());
      samples.push_back(input);
    }
    sum += torch::stack(norms).sum().item<double>();
    sum += torch::cat(samples).std().item<double>();
    if (flip()) {
      Tensor check = model(torch::rand({256, 512}, device()));
      sum += check.mean().item<double>();
    }
    model(torch::rand({256, 512}, device())).mean().backward();
  }
"""


def long_function(lines: int) -> str:
    body = PHASE * (lines // PHASE.count("\n"))
    return f"double run(torch::nn::Linear &model) {{\n  double sum = 0;\n{body}  return sum;\n}}\n"


def call_chain(depth: int) -> str:
    links = "".join(
        f"static Tensor f{level}(const Tensor &x) {{ return f{level - 1}(x) + 1; }}\n"
        for level in range(1, depth + 1)
    )
    return f"""static Tensor f0(const Tensor &x) {{ return x; }}\n{links}
double run(torch::nn::Linear &model) {{
  return f{depth}(model(torch::rand({{256, 512}}, device()))).sum().item<double>();
}}
"""


def call_tree(depth: int) -> str:
    links = "".join(
        f"static Tensor f{level}(const Tensor &x) "
        f"{{ return f{level - 1}(x) + f{level - 1}(x * 2); }}\n"
        for level in range(1, depth + 1)
    )
    return f"""static Tensor f0(const Tensor &x) {{ return x.tanh(); }}\n{links}
double run(torch::nn::Linear &model) {{
  return f{depth}(model(torch::rand({{256, 512}}, device()))).sum().item<double>();
}}
"""


def shared_library(count: int) -> str:
    """Each of `count` entries has a bug, and runs all of `count` helpers."""
    helpers = "".join(
        f"static Tensor h{n}(const Tensor &x) {{ return (x * {n}).tanh() + x; }}\n"
        for n in range(count)
    )
    calls = "".join(f"  x = h{n}(x);\n" for n in range(count))
    entries = "".join(
        f"double entry{n}(torch::nn::Linear &model) "
        "{ return library(model).sum().item<double>(); }\n"
        for n in range(count)
    )
    return f"""{helpers}static Tensor library(torch::nn::Linear &model) {{
  Tensor x = model(torch::rand({{256, 512}}, device()));
{calls}  return x;
}}
{entries}Tensor kept(torch::nn::Linear &model) {{ return library(model); }}
"""


def overriders(count: int) -> str:
    classes = "".join(
        f"struct Stage{n} : Stage {{\n  torch::nn::Linear layer{{512, 512}};\n"
        "  Tensor apply(const Tensor &x) override { return layer(x).tanh(); }\n};\n"
        for n in range(count)
    )
    return f"""struct Stage {{ virtual Tensor apply(const Tensor &x) = 0; }};
{classes}double run(Stage &stage) {{
  return stage.apply(torch::rand({{256, 512}}, device())).sum().item<double>();
}}
"""


def switch_cases(count: int) -> str:
    cases = "".join(
        f"    case {n}: x = model(x * {n}).tanh(); break;\n" for n in range(count)
    )
    return f"""double run(torch::nn::Linear &model, const std::vector<int> &codes) {{
  Tensor x = torch::rand({{256, 512}}, device());
  for (int code : codes)
    switch (code) {{
{cases}    }}
  return x.sum().item<double>();
}}
"""


def measure(command: list[str], source: Path, text: str) -> str:
    source.write_text(PRELUDE + text)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    return (
        f"{usage.ru_utime + usage.ru_stime:6.1f} s {usage.ru_maxrss / 1024:5.0f} MB "
        f"{output.count(': warning: '):5} findings, status {os.waitstatus_to_exitcode(status)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="build/bin/tensorlife")
    parser.add_argument("flags", nargs="+")
    args = parser.parse_args()

    shapes: list[tuple[str, Callable[[int], str], list[int]]] = [
        ("lines", long_function, [20, 2000, 10000, 20000]),
        ("calls deep", call_chain, [100, 1000]),
        ("branchings", call_tree, [40]),
        ("entries", shared_library, [30, 300]),
        ("overriders", overriders, [30, 300]),
        ("cases", switch_cases, [30, 300, 3000]),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "program.cpp")
        command = [
            args.command,
            "check",
            f"--cache-dir={scratch}/cache",
            str(source),
            "--",
            *args.flags,
        ]
        measure(command, source, "")  # Precompiles libtorch's headers.
        for unit, write, sizes in shapes:
            for size in sizes:
                print(
                    f"{size:6} {unit:10} {measure(command, source, write(size))}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
