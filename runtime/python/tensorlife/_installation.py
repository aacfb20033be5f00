"""Finds the native program and the shim that were installed with this package."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

SHIM = "libtensorlife-rt.so"


class NotInstalledError(Exception):
    pass


def find_program() -> Path:
    """Prefers this package's own, since its environment need not be on PATH."""
    folders = Path(__file__).absolute().parents
    # PREFIX/lib/python3*/*-packages/tensorlife, or PREFIX/tensorlife for pip's --target.
    places = [folders[depth] / "bin" for depth in (4, 1) if depth < len(folders)]
    path = os.pathsep.join([*map(str, places), *os.get_exec_path()])
    program = shutil.which("tensorlife", path=path)
    if program is None:
        raise NotInstalledError(
            "the 'tensorlife' program is neither beside this package nor on PATH"
        )
    return Path(program).resolve()


def find_shim(program: Path) -> Path:
    """Looks where `tensorlife run` does."""
    libraries = program.parent.parent / "lib"
    for folder in (libraries, libraries / "tensorlife", program.parent):
        if (folder / SHIM).is_file():
            return folder / SHIM
    raise NotInstalledError(f"the shim '{libraries / 'tensorlife' / SHIM}' is missing")
