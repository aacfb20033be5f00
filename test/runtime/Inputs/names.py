"""Grows under names that would be markup, an escape sequence and invalid UTF-8."""

import ctypes
from typing import Any

SOURCE = """
def grow():
    for _ in range(8):
        cuda.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 20))
"""
FILE = "<img src=x onerror=document.title=1>'\"&amp;\x1b[31m\udcff</title></svg>.py"
names: dict[str, Any] = {"ctypes": ctypes, "cuda": ctypes.CDLL(None)}
exec(compile(SOURCE, FILE, "exec"), names)
names["grow"]()
