"""Tells `tensorlife run` about a program's steps, scopes and intended keeps.

Every function does nothing when the shim is absent.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any, TypeVar

__all__ = ["keep", "keeping", "scope", "step"]

_Tensor = TypeVar("_Tensor")

# The numbers of tensorlife/marks.h.
_STEP, _SCOPE_BEGIN, _SCOPE_END, _KEEP, _KEEP_BEGIN, _KEEP_END = range(1, 7)


def _find_shim() -> Any:
    try:
        # PyDLL keeps the interpreter's lock, so a mark switches no threads.
        entry = ctypes.PyDLL(None).tensorlife_mark_v1
    except (AttributeError, OSError, TypeError):
        return None
    entry.argtypes = [ctypes.c_int, ctypes.c_void_p]
    entry.restype = None
    return entry


_shim = _find_shim()


def _mark(kind: int, argument: bytes | int | None = None) -> None:
    if _shim is not None:
        _shim(kind, argument)


def step() -> None:
    """Ends one step. In a process that calls this, no other steps count."""
    _mark(_STEP)


@contextlib.contextmanager
def scope(name: str) -> Iterator[None]:
    """Whatever this thread allocates inside has to be freed by the end.

    A variable outlives a `with` block, so this serves best as a decorator.
    """
    text = name.encode(errors="replace")  # The shim reads it at the end.
    _mark(_SCOPE_BEGIN, text)
    try:
        yield
    finally:
        _mark(_SCOPE_END)


def keep(tensor: _Tensor) -> _Tensor:
    """Says that the tensor's storage is meant to stay, and returns the tensor."""
    if _shim is not None:
        # A sparse tensor has no storage of its own.
        with contextlib.suppress(RuntimeError):
            _mark(_KEEP, tensor.data_ptr())  # type: ignore[attr-defined]
    return tensor


@contextlib.contextmanager
def keeping() -> Iterator[None]:
    """Whatever this thread allocates inside is meant to stay."""
    _mark(_KEEP_BEGIN)
    try:
        yield
    finally:
        _mark(_KEEP_END)
