"""Puts the shim into this process, and has it record one stretch at a time."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

TRACE_VARIABLE = "TENSORLIFE_TRACE"


def _entry() -> Any:
    return getattr(ctypes.PyDLL(None), "tensorlife_record_into_v1", None)


def has_shim() -> bool:
    return _entry() is not None


def _prepend(variable: str, entry: object) -> None:
    os.environ[variable] = ":".join(filter(None, [str(entry), os.getenv(variable)]))


def restart_with_shim(shim: Path, folder: Path) -> NoReturn:
    """Runs this process's command again in its place, as `tensorlife run` would."""
    # LD_PRELOAD splits at spaces, and the search path does not.
    if " " in str(shim):
        _prepend("LD_LIBRARY_PATH", shim.parent)
    _prepend("LD_PRELOAD", shim.name if " " in str(shim) else shim)
    _prepend("ASAN_OPTIONS", "verify_asan_link_order=0")
    os.environ[TRACE_VARIABLE] = str(folder)
    words = Path("/proc/self/cmdline").read_bytes().split(b"\0")[1:-1]
    sys.stdout.flush()
    sys.stderr.flush()
    os.execv(sys.executable, [os.fsencode(sys.executable), *words])


def record_into(folder: Path | None) -> None:
    """Ends this process's trace. The next goes into the folder, if one is given."""
    entry = _entry()
    entry.restype = None
    entry(None if folder is None else os.fsencode(folder))


def remove_traces(folder: Path) -> None:
    """Removes the folder too, unless it holds anything else."""
    for file in folder.glob("*.tltrace"):
        with contextlib.suppress(OSError), file.open("rb") as contents:
            if contents.read(8) in (b"TLTRACE\n", b""):
                file.unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()
