"""Exits while other threads allocate, so Python frees their frames under them."""

import ctypes
import threading

cuda = ctypes.CDLL(None)
started = threading.Barrier(9)


def allocate(depth: int) -> None:
    if depth:
        return allocate(depth - 1)
    block = ctypes.c_void_p()
    cuda.cudaMalloc(ctypes.byref(block), ctypes.c_size_t(4096))
    cuda.cudaFree(block)


def serve() -> None:
    allocate(0)
    started.wait()
    while True:
        allocate(150)


for _ in range(8):
    threading.Thread(target=serve, daemon=True).start()
started.wait()
allocate(0)
