"""Names the variables and attributes that hold tensors.

The shim embeds this file and runs it between two of the program's bytecodes.
So it must not be felt: it calls no method, property or hook of the program's,
keeps no reference, and imports only modules that are built into Python.
"""

import _thread
import atexit
import gc
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType
    from typing import Any

    Named = tuple[str, Any]

MAX_OBJECTS = 100_000
MAX_ELEMENTS = 10_000
# Searches may take this much CPU time, and this share of the process's on top.
FREE_SECONDS = 0.25
SHARE_OF_TIME = 0.01

ATOMS = {type(None), bool, int, float, complex, str, bytes, range, type(len)}
MODULE = type(sys)
SLOT = type(slice.start)
GETTER = type(type.__dict__["__name__"])
# torch.nn.Module shows the entries of these as its own attributes.
MODULE_TABLES = ("._modules", "._parameters", "._buffers")

record_holder: "Callable[[str, bool, bytes], None]"
seconds_spent = 0.0


def install(on_collection: "Any", on_exit: "Any", record: "Any") -> None:
    global record_holder
    record_holder = record
    gc.callbacks.append(on_collection)
    atexit.register(on_exit)


def is_library(path: object) -> bool:
    return type(path) is not str or any(
        part in path for part in ("-packages/", "/lib/python3", "<frozen ")
    )


def variables(frame: "FrameType") -> "list[Named]":
    names = frame.f_locals
    found = [(name, value) for name, value in list(names.items()) if type(name) is str]
    # Until Python 3.13 this is a copy that stays with the frame, and would keep
    # tensors alive. More references than these mean that the program has it too.
    is_copy = type(names) is dict and frame.f_code.co_flags & 1
    if is_copy and sys.getrefcount(names) <= 3:
        code = frame.f_code
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            names.pop(name, None)
    return found


def roots(frames: "Iterable[FrameType | None]") -> "Iterator[Named]":
    stack: list[FrameType] = []
    for frame in frames:
        while frame is not None:
            stack.append(frame)
            frame = frame.f_back
    # A program may be installed like a library.
    own = [frame for frame in stack if not is_library(frame.f_code.co_filename)]
    for frame in reversed(own or stack):
        if frame.f_code.co_flags & 1:
            yield from variables(frame)
    for name, module in list(sys.modules.items()):
        if type(module) is MODULE and (
            name == "__main__" or not is_library(vars(module).get("__file__"))
        ):
            prefix = "" if name == "__main__" else f"{name}."
            for key, value in list(vars(module).items()):
                if type(key) is str and not key.startswith("__"):
                    yield prefix + key, value


class Search:
    """Walks from the roots, nearest first, and files blocks under their paths."""

    def __init__(self, torch: "Any") -> None:
        self.tensor = getattr(torch._C, "TensorBase", None) or torch._C._TensorBase
        self.plain_tensors = (torch.Tensor, torch.nn.Parameter)
        self.deque = getattr(sys.modules.get("_collections"), "deque", list)
        # Holding each object keeps its identity from being used again.
        self.seen: dict[int, object] = {}
        self.fields: dict[int, list[Named]] = {}
        self.holders: dict[tuple[str, bool], set[int]] = {}

    def is_new(self, value: object) -> bool:
        if id(value) in self.seen or len(self.seen) >= MAX_OBJECTS:
            return False
        self.seen[id(value)] = value
        return True

    def fields_of(self, kind: type) -> "list[Named]":
        """The attributes of a type that can be read without running its code."""
        if id(kind) not in self.fields:
            self.fields[id(kind)] = [
                (name, field)
                for base in type.__dict__["__mro__"].__get__(kind)
                for name, field in list(type.__dict__["__dict__"].__get__(base).items())
                if type(name) is str
                and (type(field) is SLOT or type(field) is GETTER)
                and (
                    name in ("__dict__", "__closure__", "__self__", "cell_contents")
                    or name.startswith("_raw_saved_")
                    or (type(field) is SLOT and not name.startswith("__"))
                )
            ]
        return self.fields[id(kind)]

    def read_fields(self, value: object) -> "Iterator[Named]":
        for name, field in self.fields_of(type(value)):
            try:
                yield name, field.__get__(value)
            except (AttributeError, RuntimeError, ValueError):
                continue  # An empty slot or cell, or a graph's freed tensor.

    def children(self, path: str, value: "Any") -> "Iterator[Named]":
        kind = type(value)
        if issubclass(kind, MODULE):
            return
        if issubclass(kind, type):
            table = type.__dict__["__dict__"].__get__(value)
            module = sys.modules.get(table.get("__module__"))
            if type(module) is MODULE and not is_library(vars(module).get("__file__")):
                yield from self.attributes(path, list(table.items()))
            return
        if issubclass(kind, dict):
            entries = list(dict.items(value))[-MAX_ELEMENTS:]
            if path.endswith(MODULE_TABLES):
                yield from self.attributes(path.rpartition(".")[0], entries)
                return
            for key, entry in entries:
                # A key with a digit is most likely one of a series.
                is_name = type(key) is str and not any(map(str.isdigit, key))
                is_name = is_name and len(entries) <= 32 and len(key) <= 40
                yield f"{path}[{key!r}]" if is_name else f"{path}[*]", entry
        for base in (list, tuple, set, frozenset, self.deque):
            if issubclass(kind, base):
                inner = f"{path}[*]"
                for element in list(base.__iter__(value))[-MAX_ELEMENTS:]:
                    yield inner, element
                break
        if type(kind) is type and kind in (dict, list, tuple):
            return
        for name, field in self.read_fields(value):
            if name != "__dict__":
                yield f"{path}.{name}", field
            elif type(field) is dict:
                yield from self.attributes(path, list(field.items()))

    @staticmethod
    def attributes(path: str, entries: "list[Named]") -> "Iterator[Named]":
        for name, value in entries:
            if type(name) is str and not name.startswith("__"):
                yield f"{path}.{'*' if name.isdigit() else name}", value

    def add_block(self, path: str, through_graph: bool, tensor: object) -> None:
        # A subclass may run Python code for any of these.
        if not any(type(tensor) is kind for kind in self.plain_tensors):
            return
        base = self.tensor
        try:
            offset = base.storage_offset(tensor) * base.element_size(tensor)
            address = base.data_ptr(tensor) - offset
        except RuntimeError:
            return  # It has no storage.
        if address > 0:
            self.holders.setdefault((path, through_graph), set()).add(address)

    def add_graph(self, path: str, tensor: object) -> None:
        # A view may have to rebuild its node, so its base stands in for it.
        base = self.tensor._base.__get__(tensor)
        nodes = [self.tensor.grad_fn.__get__(tensor if base is None else base)]
        while nodes:
            node = nodes.pop()
            if node is None or not self.is_new(node):
                continue
            for name, field in self.read_fields(node):
                if not name.startswith("_raw_saved_"):
                    continue
                for saved in field if type(field) is tuple else (field,):
                    # Unlike unpack(), this runs no hook. Older PyTorch lacks it.
                    self.add_block(path, True, getattr(saved, "data", None))
            nodes.extend(edge[0] for edge in node.next_functions)

    def run(self, level: "Iterable[Named]") -> None:
        tensors = []
        while level:
            below: list[Named] = []
            for path, value in level:
                kind = type(value)
                if (type(kind) is type and kind in ATOMS) or not self.is_new(value):
                    continue
                if issubclass(kind, self.tensor):
                    tensors.append((path, value))
                else:
                    below.extend(self.children(path, value))
            level = below
        for path, tensor in tensors:
            self.add_block(path, False, tensor)
            self.add_graph(path, tensor)
        for (path, through_graph), addresses in self.holders.items():
            packed = b"".join(each.to_bytes(8, sys.byteorder) for each in addresses)
            name = path.encode(errors="replace").decode().replace("\0", "?")
            record_holder(name, through_graph, packed)


def search_from(caller: "FrameType") -> None:
    torch: Any = sys.modules.get("torch")
    # The tracer would record the search as a part of the model.
    if not hasattr(torch, "nn") or torch._C._get_tracing_state():
        return
    frames = sys._current_frames()
    frames[_thread.get_ident()] = caller
    with torch._C.DisableTorchFunction():
        Search(torch).run(roots(frames.values()))


def raised_here(error: Exception) -> bool:
    """Whether an exception is the search's own, not a signal handler's."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_globals is globals():
        entry = entry.tb_next
    return entry is None


def search() -> None:
    global seconds_spent
    if seconds_spent > FREE_SECONDS + SHARE_OF_TIME * time.process_time():
        return
    start = time.thread_time()
    try:
        search_from(sys._getframe(1))
    except Exception as error:
        if not raised_here(error):
            raise
    finally:
        seconds_spent += time.thread_time() - start
