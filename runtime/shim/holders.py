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
    from collections.abc import Iterable, Iterator
    from types import FrameType
    from typing import Any

    Named = tuple[str, Any]

MAX_OBJECTS = 100_000
# The frames of a framework lead to much that has nothing to do with tensors.
MAX_PACKAGE_OBJECTS = 5_000
MAX_ELEMENTS = 10_000
# How far an object is searched for a reference to itself.
MAX_CYCLE, MAX_BREADTH = 5, 32
MAX_YOUNG = 4_000
# Searches may take this much CPU time, and this share of the process's on top.
FREE_SECONDS = 0.5
SHARE_OF_TIME = 0.01

ATOMS = {type(None), bool, int, float, complex, str, bytes, range, type(len)}
# These show what they keep only to the collector.
OPAQUE = {"_lru_cache_wrapper", "frame", "generator", "partial", "traceback"}
MODULE = type(sys)
SLOT = type(slice.start)
GETTER = type(type.__dict__["__name__"])
# torch.nn.Module shows the entries of these as its own attributes.
MODULE_TABLES = ("._modules", "._parameters", "._buffers")

# What the shim calls a Hold.
DIRECTLY, THROUGH_GRAPH, IN_CYCLE, NODES = range(4)
# A graph with fewer nodes is not worth a record.
LEAST_NODES = 32
# These reach a tensor's memory without an operator. All but the last hand it out.
RAW_METHODS = ("data_ptr", "numpy", "untyped_storage", "tolist")

# The shim's functions, by their names.
shim: "dict[str, Any]" = {}
# By routine searches, and by those for a store that grows.
seconds_spent = [0.0, 0.0]


def tensor_base(core: object) -> "Any":
    return getattr(core, "TensorBase", None) or getattr(core, "_TensorBase", object)


def install() -> None:
    gc.callbacks.append(shim["on_collection"])
    atexit.register(shim["on_exit"])
    methods = vars(tensor_base(sys.modules.get("torch._C")))
    for name in RAW_METHODS:
        if type(methods.get(name)) is type(list.append):
            shim["watch_method"](methods[name], name != RAW_METHODS[-1])


def is_library(path: object) -> bool:
    return type(path) is not str or any(
        part in path for part in ("-packages/", "/lib/python3", "<frozen ")
    )


def is_package(path: str) -> bool:
    """Whether a file is installed, and is neither PyTorch's nor Python's own."""
    return "-packages/" in path and "-packages/torch/" not in path


def name_of(kind: type) -> "Any":
    return type.__dict__["__name__"].__get__(kind)


def is_own_class(kind: type) -> bool:
    module = sys.modules.get(type.__dict__["__dict__"].__get__(kind).get("__module__"))
    return type(module) is MODULE and not is_library(vars(module).get("__file__"))


def printable(path: str) -> str:
    return path.encode(errors="replace").decode().replace("\0", "?")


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


def locals_of(stack: "list[FrameType]", wanted: "Any") -> "Iterator[Named]":
    for frame in reversed(stack):
        if frame.f_code.co_flags & 1 and wanted(frame.f_code.co_filename):
            yield from variables(frame)


def own_roots(stack: "list[FrameType]") -> "Iterator[Named]":
    yield from locals_of(stack, lambda path: not is_library(path))
    for name, module in list(sys.modules.items()):
        if type(module) is MODULE and (
            name == "__main__" or not is_library(vars(module).get("__file__"))
        ):
            prefix = "" if name == "__main__" else f"{name}."
            for key, value in list(vars(module).items()):
                if type(key) is str and not key.startswith("__"):
                    yield prefix + key, value


def is_collector_off() -> bool:
    return not gc.isenabled() or not gc.get_threshold()[0]


def own_objects(young: "list[object]") -> "Iterator[Named]":
    """Those that may be the program's, by the names of their types."""
    own: dict[int, bool] = {}
    # Plain containers are many, and the collector soon sees to them.
    if is_collector_off():
        own = {id(dict): True, id(list): True}
    for value in young:
        kind = type(value)
        if id(kind) not in own:
            own[id(kind)] = is_own_class(kind)
        if own[id(kind)]:
            yield name_of(kind), value


class Search:
    """Walks from the roots, nearest first, and files blocks under their paths."""

    def __init__(self, torch: "Any") -> None:
        self.tensor = tensor_base(torch._C)
        self.module = torch.nn.Module
        self.saved = getattr(torch._C._autograd, "SavedTensor", None)
        self.deque = getattr(sys.modules.get("_collections"), "deque", list)
        # Holding each object keeps its identity from being used again.
        self.seen: dict[int, object] = {}
        self.fields: dict[int, list[Named]] = {}
        self.holders: dict[tuple[str, int], list[Any]] = {}
        self.nodes: dict[str, int] = {}
        self.modules: list[object] = []
        self.limit = MAX_OBJECTS

    def is_new(self, value: object) -> bool:
        if id(value) in self.seen or len(self.seen) >= self.limit:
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
            if is_own_class(value):
                table = type.__dict__["__dict__"].__get__(value)
                yield from self.attributes(path, list(table.items()))
            return
        if issubclass(kind, BaseException) or name_of(kind) in OPAQUE:
            yield from ((path, each) for each in gc.get_referents(value))
            return
        if kind is self.saved:
            # Unlike unpack(), these run no hook. Older PyTorch lacks them.
            for name in ("data", "unpack_hook"):
                yield path, getattr(value, name, None)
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

    def walk(self, level: "Iterable[Named]") -> "list[Named]":
        """Returns the tensors that no earlier walk has found."""
        tensors = []
        while level:
            below: list[Named] = []
            for path, value in level:
                kind = type(value)
                if (type(kind) is type and kind in ATOMS) or not self.is_new(value):
                    continue
                if issubclass(kind, self.tensor):
                    tensors.append((path, value))
                    if self.tensor.is_leaf.__get__(value):
                        below.append((f"{path}.grad", self.tensor.grad.__get__(value)))
                    continue
                if issubclass(kind, self.module):
                    self.modules.append(value)
                below.extend(self.children(path, value))
            level = below
        return tensors

    def table_of(self, module: object, name: str, kind: type) -> "list[Named]":
        table = dict(self.read_fields(module)).get("__dict__", {}).get(name)
        entries = list(dict.items(table)) if issubclass(type(table), dict) else []
        return [
            (key, value)
            for key, value in entries
            if type(key) is str and issubclass(type(value), kind)
        ]

    def record_modules(self) -> None:
        """Names modules as named_modules() does, below their model's class."""
        parts = {
            id(each): self.table_of(each, "_modules", self.module)
            for each in self.modules
        }
        inner = {id(part) for table in parts.values() for _, part in table}
        left = [(name_of(type(m)), m) for m in self.modules if id(m) not in inner]
        while left:
            path, module = left.pop()
            tensors = [
                tensor
                for table in ("_parameters", "_buffers")
                for _, tensor in self.table_of(module, table, self.tensor)
            ]
            shim["record_module"](printable(path), module, tensors)
            left += [(f"{path}.{key}", part) for key, part in parts.pop(id(module), [])]

    def node_of(self, tensor: object) -> "Any":
        # A view may have to rebuild its node, so its base stands in for it.
        base = self.tensor._base.__get__(tensor)
        return self.tensor.grad_fn.__get__(tensor if base is None else base)

    def add_graph(self, path: str, tensor: object, root: "Any") -> None:
        nodes, count = [root], 0
        kept: list[Named] = []
        while nodes:
            node = nodes.pop()
            if node is None or not self.is_new(node):
                continue
            count += 1
            kept.extend(self.read_fields(node))
            nodes.extend(edge[0] for edge in node.next_functions)
        saved = self.holders.setdefault((path, THROUGH_GRAPH), [])
        saved.extend(each for _, each in self.walk(kept))
        self.nodes[path] = self.nodes.get(path, 0) + count
        self.holders.setdefault((path, NODES), []).append(tensor)

    def add_roots(self, roots: "Iterable[Named]") -> None:
        graphs = []
        for path, tensor in self.walk(roots):
            self.holders.setdefault((path, DIRECTLY), []).append(tensor)
            node = self.node_of(tensor)
            if node is not None:
                graphs.append((path, tensor, node))
        # The newest loss reaches all that an older tensor keeps, so it comes last.
        if graphs and hasattr(graphs[0][2], "_sequence_nr"):
            graphs.sort(key=lambda graph: graph[2]._sequence_nr())
        for graph in graphs:
            self.add_graph(*graph)

    def way_back(self, path: str, start: object) -> "str | None":
        """The attribute through which an object soon refers to itself."""
        for name, field in self.children(path, start):
            level = [field]
            for _ in range(MAX_CYCLE):
                if any(each is start for each in level):
                    return name
                level = [
                    child
                    for each in level[:MAX_BREADTH]
                    if id(each) not in self.seen
                    for _, child in self.children("", each)
                ]
        return None

    def add_garbage(self, young: "list[object]") -> None:
        for name, value in own_objects(young):
            way = None if id(value) in self.seen else self.way_back(name, value)
            for _, tensor in self.walk([(name, value)]) if way else ():
                self.holders.setdefault((way or name, IN_CYCLE), []).append(tensor)

    def record(self) -> None:
        self.record_modules()
        for (path, how), tensors in self.holders.items():
            nodes = self.nodes[path] if how == NODES else 0
            if tensors and (how != NODES or nodes >= LEAST_NODES):
                shim["record_holder"](printable(path), how, tensors, nodes)


def record_cells() -> None:
    """IPython's kernel compiles each cell as a file with a made-up name."""
    shells = sys.modules.get("IPython.core.interactiveshell")
    shell = shells and vars(shells)["InteractiveShell"]._instance
    numbers = getattr(getattr(shell, "compile", None), "_filename_map", {})
    for name, number in list(numbers.items()):
        if type(number) is int:
            shim["record_cell"](printable(name), number)


def search_from(caller: "FrameType") -> None:
    torch: Any = sys.modules.get("torch")
    # The tracer would record the search as a part of the model.
    if not hasattr(torch, "nn") or torch._C._get_tracing_state():
        return
    # First, or most of them would be the search's own.
    young = (gc.get_objects(1) + gc.get_objects(0))[-MAX_YOUNG:]
    frames: dict[int, Any] = sys._current_frames()
    frames[_thread.get_ident()] = caller
    stack = []
    for frame in frames.values():
        while frame is not None:
            stack.append(frame)
            frame = frame.f_back
    if is_collector_off():
        shim["record_collector_off"]()
    record_cells()
    with torch._C.DisableTorchFunction():
        search = Search(torch)
        search.add_roots(own_roots(stack))
        is_complete = len(search.seen) < MAX_OBJECTS
        search.limit = len(search.seen) + MAX_PACKAGE_OBJECTS
        search.add_roots(locals_of(stack, is_package))
        # What a search that was cut short has not reached need not be garbage.
        if is_complete:
            search.limit += MAX_PACKAGE_OBJECTS
            search.add_garbage(young)
        search.record()


def raised_here(error: Exception) -> bool:
    """Whether an exception is the search's own, not a signal handler's."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_globals is globals():
        entry = entry.tb_next
    return entry is None


def search(is_urgent: int) -> None:
    allowed = FREE_SECONDS + SHARE_OF_TIME * time.process_time()
    # Each kind has its half, so that slow routine searches starve no other.
    if seconds_spent[bool(is_urgent)] > allowed / 2 and (
        not is_urgent or sum(seconds_spent) > allowed
    ):
        return
    start = time.thread_time()
    try:
        search_from(sys._getframe(1))
    except Exception as error:
        if not raised_here(error):
            raise
    finally:
        seconds_spent[bool(is_urgent)] += time.thread_time() - start
