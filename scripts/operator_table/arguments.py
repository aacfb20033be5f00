"""Synthesises the values with which an operator is tried."""

import enum
import functools
import math
import re
from dataclasses import dataclass, replace

import torch
from torchgen.model import Argument  # type: ignore[import-untyped]

#: Shapes of the first tensor. Most products and convolutions accept equal extents.
#: Unequal ones tell an operator that keeps its shape from one that seems to.
SHAPES = [(2, 3), (3, 3), (3,), (), (4, 2, 3), (3, 3, 3), (3,) * 4, (3,) * 5]

# Hints, by argument name, for what a type does not tell. They only make calls
# succeed: no result follows from them.
_INDEX = re.compile(r"index|indices|.*pivots|targets?|repeats|.*_lengths")
_MASK = re.compile(r"mask|condition")
_GATE_COUNTS = {"rnn": 1, "gru": 3, "lstm": 4}
_HIDDEN = 2  # The hidden size of those layers. Their input and batch sizes are 3.

#: Elements in each storage. Kernels that don't check a size stay inside it.
_STORAGE_SIZE = 1024


class Form(enum.Enum):
    """How a tensor lies in its storage."""

    CONTIGUOUS = enum.auto()
    TRANSPOSED = enum.auto()
    CONJUGATED = enum.auto()
    NEGATED = enum.auto()
    SPARSE = enum.auto()
    UNCOALESCED = enum.auto()


@dataclass(frozen=True)
class TensorRecipe:
    """Describes a tensor. Each call gets a new one, as operators may write to it."""

    shape: tuple[int, ...]
    dtype: torch.dtype = torch.float32
    form: Form = Form.CONTIGUOUS
    zeros: bool = False

    def build(self, requires_grad: bool) -> torch.Tensor:
        tensor = _contents(self.shape, self.dtype).clone().resize_(self.shape)
        if self.zeros:
            tensor.zero_()
        if self.form is Form.TRANSPOSED and tensor.dim() > 1:
            tensor = tensor.mT.contiguous().mT
        elif self.form is Form.CONJUGATED:
            tensor = tensor.conj()
        elif self.form is Form.NEGATED:
            tensor = torch._neg_view(tensor)
        elif self.form is Form.SPARSE:
            tensor = tensor.to_sparse()
        elif self.form is Form.UNCOALESCED:
            tensor = tensor.to_sparse()._coalesced_(False)
        differentiable = self.dtype.is_floating_point or self.dtype.is_complex
        return tensor.requires_grad_(requires_grad and differentiable)


@functools.cache
def _contents(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    """Returns a flat storage of valid indices, or of valid probabilities."""
    count = math.prod(shape)
    if not (dtype.is_floating_point or dtype.is_complex):
        return torch.ones(max(count, _STORAGE_SIZE), dtype=dtype)
    storage = torch.full((max(count, _STORAGE_SIZE),), 0.5, dtype=dtype)
    if len(shape) > 1:  # Makes a square matrix positive definite.
        storage[:count].view(shape).diagonal(0, -2, -1).fill_(0.75)
    return storage


def variants(recipe: TensorRecipe) -> list[TensorRecipe]:
    """Returns the same tensor in the forms that make an operator copy it, or not."""
    if recipe.form is Form.SPARSE:
        return [replace(recipe, form=Form.UNCOALESCED)]
    return [
        replace(recipe, form=Form.TRANSPOSED),
        replace(recipe, form=Form.NEGATED),
        replace(recipe, dtype=torch.complex64, form=Form.CONJUGATED),
        replace(recipe, dtype=torch.float64),
        replace(recipe, dtype=torch.int64),
    ]


def candidates(
    operator: str, argument: Argument, shape: tuple[int, ...]
) -> list[object]:
    """Returns values for an argument, likeliest first, given the first's shape."""
    kind = str(argument.type).replace("SymInt", "int")
    required = kind.removesuffix("?")
    values = _recurrent_values(operator, required, argument.name, len(shape))
    values = values or _values(required, argument.name, shape)
    return [None, *values] if kind.endswith("?") else values


def _values(kind: str, name: str, shape: tuple[int, ...]) -> list[object]:
    if kind == "Tensor":
        return [*_tensors(name, shape)]
    if kind == "Tensor[]":
        return [
            [tensor] * count for count in (2, 1) for tensor in _tensors(name, shape)
        ]
    if kind == "Tensor?[]":
        return [[TensorRecipe((2,), torch.int64)]]
    if match := re.fullmatch(r"int\[(\d*)\]", kind):
        return [*_integer_lists(int(match[1] or 0), shape)]
    if (kind, name) == ("int", "mode"):  # embedding_bag's third mode can crash.
        return [0, 1]
    if name == "equation":
        return ["...,...", "...", "i,i"]
    return list(_PLAIN_VALUES.get(kind, ()))


_PLAIN_VALUES: dict[str, tuple[object, ...]] = {
    "bool": (False, True),
    "int": (1, 0, 2, 3, -1),
    "float": (0.5, 0.0, 1.0),
    "float[]": ([2.0], [2.0] * 2, [2.0] * 3),
    "Scalar": (1, 2, 0, 0.5),
    "Scalar[]": ([1], [1, 1]),
    "str": ("sum", "fro", "floor", "ij", "same"),
    "ScalarType": (torch.float32, torch.float64, torch.int64),
    "MemoryFormat": (torch.contiguous_format, torch.channels_last),
    "Device": (torch.device("cpu"),),
}


def _recurrent_values(operator: str, kind: str, name: str, rank: int) -> list[object]:
    """Returns the hints for recurrent layers, whose arguments must all agree."""
    gates = _GATE_COUNTS.get(operator.partition("_")[0])
    if gates is None:
        return []
    weights = [TensorRecipe((gates * _HIDDEN, width)) for width in (3, _HIDDEN)]
    state = TensorRecipe((1, 3, _HIDDEN) if rank == 3 else (3, _HIDDEN))
    hints: dict[str, list[object]] = {
        "hx": [state if kind == "Tensor" else [state, state]],
        "w_ih": [weights[0]],
        "w_hh": [weights[1]],
        "params": [weights],
        "num_layers": [1],
        "has_biases": [False],
        "bidirectional": [False],
    }
    return hints.get(name, [])


def _tensors(name: str, shape: tuple[int, ...]) -> list[TensorRecipe]:
    if name == "offsets":
        return [TensorRecipe((2,), torch.int64, zeros=True)]
    related = [shape[1:2], shape[:1], (), shape[1:], (*shape[:-1], 1)]
    shapes = list(dict.fromkeys([shape, *related, (math.prod(shape),)]))
    floats = [TensorRecipe(each) for each in shapes]
    if _MASK.fullmatch(name):
        return [TensorRecipe(shape, torch.bool), floats[0]]
    if _INDEX.fullmatch(name):
        return [*(TensorRecipe(each, torch.int64) for each in shapes), floats[0]]
    return floats


def _integer_lists(length: int, shape: tuple[int, ...]) -> list[list[int]]:
    if length:
        return [*([value] * length for value in (1, 0, 2)), [1] * (length + 1)]
    rank = len(shape)
    reversed_dimensions = list(reversed(range(rank)))
    sizes = [list(shape), [math.prod(shape)], [2, *shape]]
    return [[1], [0], *sizes, reversed_dimensions, [1] * rank, [1, 1], [0, 0], [1, 2]]
