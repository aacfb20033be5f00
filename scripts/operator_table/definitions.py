"""Reads what the operator definitions in the PyTorch wheel declare."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torchgen  # type: ignore[import-untyped]
import yaml  # type: ignore[import-untyped, unused-ignore]
from torchgen.model import Argument, FunctionSchema  # type: ignore[import-untyped]

_PACKAGED = Path(torchgen.__file__).parent / "packaged"


@dataclass(frozen=True)
class Overload:
    """One C++ overload of an operator that returns tensors."""

    schema: FunctionSchema
    tags: frozenset[str]
    #: Written in terms of other operators, so its alias marks are not binding.
    composite: bool
    #: Bit i is set if derivatives.yaml says that result i has no derivative.
    non_differentiable: int

    @property
    def name(self) -> str:
        return str(self.schema.name.name)

    @property
    def arguments(self) -> list[Argument]:
        return list(self.schema.arguments.flat_all)

    @property
    def tensor_arguments(self) -> list[str]:
        return [a.name for a in self.arguments if a.type.is_tensor_like()]

    @property
    def result_count(self) -> int:
        return sum(r.type.is_tensor_like() for r in self.schema.returns)

    @property
    def returns_list(self) -> bool:
        return any(r.type.is_list_like() for r in self.schema.returns)

    @property
    def in_place(self) -> bool:
        mark = self.schema.returns[0].annotation
        return mark is not None and mark.is_write

    @property
    def marked_as_alias(self) -> bool:
        return any(r.annotation is not None for r in self.schema.returns)


def load_operators() -> list[list[Overload]]:
    """Returns the overloads behind each row, in the order of the table."""
    derivatives = {
        entry["name"].partition("(")[0]: entry
        for entry in _load("autograd/derivatives.yaml")
    }
    rows: dict[tuple[str, int], list[Overload]] = {}
    for entry in _load("ATen/native/native_functions.yaml"):
        schema = FunctionSchema.parse(entry["func"])
        tags = entry.get("tags", [])
        overload = Overload(
            schema=schema,
            tags=frozenset([tags] if isinstance(tags, str) else tags),
            composite=_is_composite(entry),
            non_differentiable=_non_differentiable(
                schema, derivatives.get(str(schema.name), {})
            ),
        )
        if schema.is_out_fn() or "_backward" in overload.name:
            continue
        if overload.result_count:
            rows.setdefault((overload.name, overload.result_count), []).append(overload)
    return [rows[key] for key in sorted(rows)]


def _load(path: str) -> list[dict[str, Any]]:
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    return list(yaml.load((_PACKAGED / path).read_bytes(), Loader=loader))


def _is_composite(entry: dict[str, Any]) -> bool:
    if "dispatch" not in entry:
        return "structured_delegate" not in entry
    return "CompositeImplicitAutograd" in entry["dispatch"]


def _non_differentiable(schema: FunctionSchema, derivative: dict[str, Any]) -> int:
    flags = derivative.get("output_differentiability", [])
    tensors = [f for f, r in zip(flags, schema.returns) if r.type.is_tensor_like()]
    # A flag can also be a C++ condition, which may hold.
    return sum(1 << index for index, flag in enumerate(tensors) if flag is False)
