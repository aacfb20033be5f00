"""Allocates from each kind of Python frame, with no need for PyTorch."""

import ctypes
from collections.abc import Iterator

cuda = ctypes.CDLL(None)


def größe(size: int) -> None:
    # CHECK: frames.py:[[@LINE+2]]: leak: 4.0 KiB in 1 block
    # CHECK-NEXT: in größe
    cuda.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(size))


def generator() -> "Iterator[None]":
    # CHECK-NEXT: called from {{.*}}frames.py:[[@LINE+1]] in generator
    yield größe(4096)  # type: ignore[func-returns-value]


class Owner:
    def __init__(self) -> None:
        # CHECK-NEXT: called from {{.*}}frames.py:[[@LINE+1]] in __init__
        list(generator())


# CHECK-NEXT: called from {{.*}}frames.py:[[@LINE+1]] in <module>
Owner()
# CHECK-NOT: warning
