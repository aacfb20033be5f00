"""Usage: random_edits.py TENSORLIFE [-- COMPILER-FLAG...]

Edits a project at random, and requires that an analysis which takes over earlier
results reports what a fresh one does. With flags it is in C++, and else in Python.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

EDITS = 40
CLIENTS = 4

# Each file is a template, and the choices for each of its gaps. Most findings lie
# in the library, and turn on what its clients do.
CXX_HEADER = """#include <torch/torch.h>
#include <cuda_runtime_api.h>
using torch::Tensor;
struct Log { std::vector<Tensor> kept; };
struct Pool { float *block; Pool(); ~Pool(); };
Tensor predict(torch::nn::Linear &model);
void record(Log &log, torch::nn::Linear &model);
"""
CXX = {
    "library.cpp": (
        '#include "library.h"\n{}\n'
        "Pool::Pool() {{ cudaMalloc((void **)&block, 1 << 24); }}\n"
        "Tensor predict(torch::nn::Linear &model) {{\n  {}\n"
        "  return model(torch::rand({{512, 512}}, torch::kCUDA));\n}}\n"
        "void record(Log &log, torch::nn::Linear &model) {{\n"
        "  for (int i = 0; i < 99; ++i) {{\n    Tensor y = predict(model);\n"
        "    y.sum().backward();\n    log.kept.push_back({});\n  }}\n}}\n",
        [
            ["", "// A remark."],
            ["", "torch::NoGradGuard off;"],
            ["y * y", "y.detach()"],
        ],
    ),
    "teardown.cpp": (
        '#include "library.h"\nPool::~Pool() {{ {} }}\n{}\n',
        [["", "cudaFree(block);"], ["", "#ifdef PLOT\nplot(kept);\n#endif"]],
    ),
}
CXX_CLIENT = (
    '#include "library.h"\n{}\nint main() {{\n'
    "  torch::nn::Linear model(512, 512);\n  {}\n  {}\n}}\n",
    [
        ["", "// A remark.", "static Tensor twice(Tensor x) { return x + x; }"],
        ["", "torch::NoGradGuard off;", "model->eval();", "Pool pool;"],
        [
            "std::cout << predict(model).sum().item<float>();",
            "predict(model).sum().backward();",
            "Log log; record(log, model); std::cout << torch::stack(log.kept);",
            "Log log; record(log, model); torch::stack(log.kept).sum().backward();",
        ],
    ],
)
PYTHON = {
    "library.py": (
        "import torch\n{}\n{}\ndef predict(model):\n"
        "    return model(torch.rand(512, 512, device='cuda'))\n"
        "def record(kept, model):\n    for _ in range(99):\n"
        "        y = predict(model)\n        y.sum().backward()\n"
        "        kept.append({})\n",
        [["", "# A remark."], ["", "", "@torch.no_grad()"], ["y * y", "y.detach()"]],
    )
}
PYTHON_CLIENT = (
    "import torch\nfrom library import predict, record\n{}\ndef main():\n"
    "    model, kept = torch.nn.Linear(512, 512).cuda(), []\n    {}\n    {}\n"
    "if __name__ == '__main__':\n    main()\n",
    [
        ["", "# A remark.", "def twice(x): return x + x"],
        ["", "model.eval()"],
        [
            "for _ in range(9): print(predict(model).sum().item())",
            "predict(model).sum().backward()",
            "record(kept, model); print(torch.stack(kept))",
            "record(kept, model); torch.stack(kept).sum().backward()",
        ],
    ],
)


def run(*words: str) -> str:
    done = subprocess.run([sys.argv[1], *words], capture_output=True, check=False)
    assert done.returncode in (0, 1), done
    return done.stdout.decode()


def main() -> None:
    flags = sys.argv[3:]
    files, client, suffix = (
        (CXX, CXX_CLIENT, "cpp") if flags else (PYTHON, PYTHON_CLIENT, "py")
    )
    files |= {f"client{n}.{suffix}": client for n in range(CLIENTS)}
    if flags:
        Path("library.h").write_text(CXX_HEADER)
        entries = [
            {"directory": str(Path.cwd()), "file": f, "arguments": ["c++", *flags, f]}
            for f in files
        ]
        Path("compile_commands.json").write_text(json.dumps(entries))

    rng = random.Random(1)

    def rewrite(name: str) -> None:
        template, gaps = files[name]
        Path(name).write_text(template.format(*map(rng.choice, gaps)))

    for name in files:
        rewrite(name)
    seen = set()
    for edit in range(EDITS):
        rewrite(rng.choice(list(files)))
        if flags:
            reused = run("check", "-p", ".")
            run("extract", "-p", ".", "-o", "facts")
            fresh = run("join", "-p", ".", "--no-cache", "facts")
        else:
            reused, fresh = run("check", "."), run("check", ".", "--no-cache")
        assert reused == fresh, f"edit {edit}:\n{reused}\nbut afresh:\n{fresh}"
        seen.add(fresh)
    assert len(seen) >= 5, "the edits hardly change the findings"


if __name__ == "__main__":
    main()
