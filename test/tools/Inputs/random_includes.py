"""Usage: random_includes.py TENSORLIFE

Mixes includes, definitions and tests of macros at random, and requires that each
file computes the same constant with shared headers as in a plain parse.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

FILES = 120
LIBRARY = {
    "alpha/alpha.h": "#include <alpha/detail.h>\n#undef LEVEL\n#define LEVEL 1\n"
    "#ifdef WIDE\nconstexpr int alpha = 2;\n#else\nconstexpr int alpha = 1;\n#endif",
    "alpha/detail.h": "#define DETAIL 1",
    "beta/beta.h": "#undef LEVEL\n#define LEVEL 2\n#define BETA 1\n"
    "#ifndef SIZE\n#define SIZE 1\n#endif\nconstexpr int beta = SIZE;",
    "gamma/gamma.h": "#include <alpha/detail.h>\n#ifndef LEVEL\n#define LEVEL 3\n#endif",
}
MACROS = ["WIDE", "SIZE", "LEVEL", "DETAIL", "BETA", "UNRELATED"]


def program(rng: random.Random) -> tuple[str, str]:
    """Returns a file's text, and an expression over all that it has seen."""
    lines, terms = [], ["0"]
    for index in range(rng.randint(2, 7)):
        macro, kind = rng.choice(MACROS), rng.random()
        if kind < 0.5:
            header = rng.choice(list(LIBRARY))
            lines.append(f"#include <{header}>")
            if (name := Path(header).stem) in ("alpha", "beta"):
                terms.append(name)
        elif kind < 0.6:
            lines.append(f"#undef {macro}\n#define {macro} 4")
        elif kind < 0.65:
            lines.append(f"#undef {macro}")
        elif kind < 0.7:
            lines.append(f"#ifndef {macro}\n#include <beta/beta.h>\n#endif")
        else:
            declaration = f"constexpr int seen{index}"
            lines.append(
                f"#ifdef {macro}\n{declaration} = {macro};\n"
                f"#else\n{declaration} = 0;\n#endif"
            )
            terms.append(f"seen{index}")
    return "\n".join(lines), "+".join(f"{t} * {5**i}" for i, t in enumerate(terms))


def check(texts: list[str], *flags: str) -> str:
    for index, text in enumerate(texts):
        Path(f"{index}.cpp").write_text(f"{text}\n")
    command = [sys.argv[1], "check", "-p", ".", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def main() -> None:
    for name, text in LIBRARY.items():
        header = Path("library", name)
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(f"#pragma once\n{text}\n")
    entries = [
        {
            "directory": str(Path.cwd()),
            "file": f"{index}.cpp",
            "command": f"c++ -isystem library -c {index}.cpp",
        }
        for index in range(FILES)
    ]
    Path("compile_commands.json").write_text(json.dumps(entries))

    rng = random.Random(1)
    programs = [program(rng) for _ in range(FILES)]
    shown = check(
        [f"{t}\ntemplate <int> struct Show; Show<{e}> show;" for t, e in programs],
        "--no-cache",
    )
    values = dict(re.findall(r"/(\d+)\.cpp:.* error: .*'Show<(\d+)>'", shown))

    def asserting(relation: str) -> list[str]:
        return [
            f"// torch\n{text}\nstatic_assert({sum} {relation} {values[str(index)]});"
            for index, (text, sum) in enumerate(programs)
        ]

    # An error would send a file to the plain parse, and hide a wrong value. This
    # way round, a wrong value is what compiles.
    output = check(asserting("!="))
    assert f"0 files checked, {FILES} failed" in output, output
    assert not re.search(r"[1-9]0 files checked", output), output

    output = check(asserting("=="), "--verbose")
    assert f"{FILES} files checked, 0 failed" in output, output
    assert output.count("parsed with shared headers\n") > FILES / 4, output
    assert output.count("because the macro") > FILES / 10, output


if __name__ == "__main__":
    main()
