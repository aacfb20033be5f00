"""Runs the examples on the checks' pages.

Usage: check_pages.py PAGES SCRATCH COMMAND COMPILER-FLAG...
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

FINDING = re.compile(r": warning: .* \[([\w-]+)\]$", re.M)
SUFFIXES = {"cpp": "cpp", "python": "py"}
ONLY_LANGUAGE = {
    "tensor-cuda-leak": "cpp",
    "tensor-held-by-exception": "python",
    "tensor-load-on-device": "python",
}


def examples(page: str, heading: str, language: str) -> list[str]:
    section = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", page, re.M | re.S)
    text = section[1] if section else ""
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def run(
    code: str, language: str, folder: Path, command: str, flags: list[str]
) -> subprocess.CompletedProcess[str]:
    # A Python file is judged with all the others of its project, so each
    # example gets a project of its own, apart from any repository around it.
    (folder / ".git").mkdir(parents=True)
    source = f"example.{SUFFIXES[language]}"
    (folder / source).write_text(code)
    return subprocess.run(
        [command, "check", source, *(["--", *flags] if language == "cpp" else [])],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )


def verify_page(
    page: Path, language: str, scratch: Path, command: str, flags: list[str]
) -> Iterator[str]:
    for heading, expected in (("Example", [page.stem]), ("Quiet example", [])):
        blocks = examples(page.read_text(), heading, language)
        if not blocks:
            yield f"{page.name} has no {language} block under '## {heading}'"
        for number, code in enumerate(blocks, 1):
            name = f"{heading} {number} in {language}"
            done = run(code, language, scratch / page.stem / name, command, flags)
            found = FINDING.findall(done.stdout)
            if found != expected or done.returncode != len(expected):
                yield f"{page.name}: '{name}' should give {expected}, and gave:"
                yield done.stdout + done.stderr


def verify(pages: Path, scratch: Path, command: str, flags: list[str]) -> Iterator[str]:
    listing = subprocess.check_output(
        [command, "check", "--list-checks", "--config={}"], text=True
    )
    for check in map(str.strip, listing.splitlines()[1:]):
        page = pages / f"{check}.md"
        if not page.exists():
            yield f"{check} has no page at {page}"
            continue
        for language in SUFFIXES:
            if ONLY_LANGUAGE.get(check, language) == language:
                yield from verify_page(page, language, scratch, command, flags)


if __name__ == "__main__":
    pages, scratch, command, *flags = sys.argv[1:]
    sys.exit("\n".join(verify(Path(pages), Path(scratch), command, flags)) or 0)
