"""A copy of the trainer's sources that can be patched, checked and built."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
SOURCES = PROJECT / "trainer"


class Failure(Exception):
    """Something that keeps the loop from going on."""


def run(
    command: list[str],
    *,
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
    highest_status: int = 0,
) -> str:
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, text=True, check=False
    )
    if not 0 <= done.returncode <= highest_status:
        raise Failure(
            f"{shlex.join(command)} exited with {done.returncode}:\n"
            f"{done.stdout}{done.stderr}"
        )
    return done.stdout


@dataclass(frozen=True)
class Finding:
    check: str
    places: list[tuple[str, int]]  # The warning's file name and line, then the notes'.
    has_fix: bool
    off_peak_bytes: int


def hunk_lines(patch: Path) -> set[tuple[str, int]]:
    """The file names and lines that the hunks cover once they are applied."""
    lines: set[tuple[str, int]] = set()
    for part in patch.read_text().split("\n+++ ")[1:]:
        name = Path(part.split()[0]).name
        for first, count in re.findall(r"^@@ \S+ \+(\d+),(\d+)", part, re.MULTILINE):
            lines |= {(name, int(first) + offset) for offset in range(int(count))}
    return lines


class Workshop:
    """Builds with the real build's commands, and shares its unchanged objects."""

    def __init__(self, build: Path, folder: Path) -> None:
        self._build = build
        self._folder = folder
        self._copy = folder / "trainer"
        database = json.loads((build / "compile_commands.json").read_text())
        self._commands = {
            Path(entry["file"]).name: shlex.split(entry["command"])
            for entry in database
            if Path(entry["file"]).resolve().parent == SOURCES
        }
        if not self._commands:
            raise Failure(f"{build} has no reference-trainer; set TORCH_DIR")
        self.reset()
        entries = [
            {
                "directory": str(build),
                "file": str(self._copy / name),
                "arguments": self._compile_command(name),
            }
            for name in self._commands
        ]
        (folder / "compile_commands.json").write_text(json.dumps(entries))

    def reset(self) -> None:
        shutil.copytree(SOURCES, self._copy, dirs_exist_ok=True)

    def apply(self, patch: Path) -> None:
        run(self._patch_command(patch))

    def revert(self, patch: Path) -> None:
        """Takes back those of the hunks that --fix has left as they were."""
        run([*self._patch_command(patch), "--reverse"], highest_status=1)

    def check(self, *flags: str) -> tuple[list[Finding], list[str]]:
        """Returns the findings, and the growth that none of them explains."""
        tensorlife = str(self._build / "bin" / "tensorlife")
        command = [tensorlife, "check", "-p", str(self._folder), "--format=json"]
        report = json.loads(run([*command, *flags], highest_status=1))
        findings = [
            Finding(
                found["check"],
                [
                    (Path(at["path"]).name, at["line"])
                    for at in (found, *found["notes"])
                ],
                bool(found["fix"]),
                found.get("trace", {}).get("off_peak_bytes", 0),
            )
            for found in report["findings"]
        ]
        return findings, [
            f"{Path(growth['path']).name}:{growth['line']}: {growth['message']}"
            for growth in report.get("unexplained_growth", [])
        ]

    def compile(self, name: str) -> Path:
        """Returns a program that is built from the copy as it stands."""
        changed = {
            path.name
            for path in self._copy.glob("*.*")
            if path.read_bytes() != (SOURCES / path.name).read_bytes()
        }
        if not changed:
            return self._build / "bin" / "reference-trainer"
        if not changed <= self._commands.keys():
            changed = set(self._commands)  # Any file may include a changed header.

        program = self._folder / name
        link = self._link_command()
        link[link.index("-o") + 1] = str(program)
        for source in changed:
            run(self._compile_command(source), cwd=self._build)
            original = self._commands[source]
            link[link.index(original[original.index("-o") + 1])] = self._object(source)
        run(link, cwd=self._build)
        return program

    def _patch_command(self, patch: Path) -> list[str]:
        flags = "--strip=1 --fuzz=0 --force --no-backup-if-mismatch --reject-file=-"
        return ["patch", *flags.split(), "-d", str(self._folder), "-i", str(patch)]

    def _object(self, source: str) -> str:
        return str(self._folder / f"{source}.o")

    def _compile_command(self, source: str) -> list[str]:
        words = self._commands[source].copy()
        words[words.index("-o") + 1] = self._object(source)
        words[words.index("-c") + 1] = str(self._copy / source)
        return words

    def _link_command(self) -> list[str]:
        ninja = ["ninja", "-t", "commands", "-s", "bin/reference-trainer"]
        words = shlex.split(run(ninja, cwd=self._build))
        return [
            word
            for word in words
            if word not in (":", "&&") and "--dependency-file" not in word
        ]
