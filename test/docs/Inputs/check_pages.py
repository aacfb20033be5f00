"""Runs the examples on the checks' pages.

Usage: check_pages.py PAGES SCRATCH COMMAND COMPILER-FLAG...
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

FINDING = re.compile(r": warning: .* \[([\w-]+)\]$", re.M)


def example(page: str, heading: str) -> str | None:
    section = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", page, re.M | re.S)
    block = section and re.search(r"^```cpp\n(.*?)^```$", section[1], re.M | re.S)
    return block[1] if block else None


def verify(pages: Path, scratch: Path, command: str, flags: list[str]) -> Iterator[str]:
    listing = subprocess.check_output(
        [command, "check", "--list-checks", "--config={}"], text=True
    )
    for check in map(str.strip, listing.splitlines()[1:]):
        page = pages / f"{check}.md"
        if not page.exists():
            yield f"{check} has no page at {page}"
            continue
        for heading, expected in (("Example", [check]), ("Quiet example", [])):
            code = example(page.read_text(), heading)
            if code is None:
                yield f"{page.name} has no cpp block under '## {heading}'"
                continue
            source = scratch / f"{check} {heading}.cpp"
            source.write_text(code)
            done = subprocess.run(
                [command, "check", source, "--", *flags],
                capture_output=True,
                text=True,
                check=False,
            )
            if FINDING.findall(done.stdout) != expected or done.returncode != len(
                expected
            ):
                yield f"{page.name}: '{heading}' should give {expected}, and gave:"
                yield done.stdout + done.stderr


if __name__ == "__main__":
    pages, scratch, command, *flags = sys.argv[1:]
    sys.exit("\n".join(verify(Path(pages), Path(scratch), command, flags)) or 0)
