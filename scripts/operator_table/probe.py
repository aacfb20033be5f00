"""Calls an operator in the running libtorch and records what it does."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from arguments import SHAPES, Form, TensorRecipe, candidates, variants
from definitions import Overload

#: How many combinations of required arguments are tried for each shape.
_SEARCH_LIMIT = 60

Call = dict[str, object]


@dataclass(frozen=True)
class Result:
    """One returned tensor."""

    #: Its bit in the NoGraph mask. The tensors of a list share one.
    position: int
    shape: tuple[int, ...]
    floating: bool
    requires_grad: bool
    shares_first_input: bool
    shares_any_input: bool


@dataclass(frozen=True)
class Observation:
    """One call that succeeded."""

    #: The arguments that were given a value other than None.
    given: frozenset[str]
    input_shapes: tuple[tuple[int, ...], ...]
    inputs_require_grad: bool
    results: tuple[Result, ...]


def can_probe(name: str) -> bool:
    """Whether calls of an operator would give the same evidence on every run."""
    # Private operators trust their callers: on guessed arguments they succeed or
    # crash by chance. Those of a vendor's library depend on the processor.
    private = name.startswith("_") and not name.endswith("__")
    return not private and not name.startswith(("mkldnn_", "fbgemm_"))


def probe(overload: Overload) -> set[Observation]:
    """Finds a working call for each shape, then varies one argument at a time."""
    seen: set[Observation | None] = set()
    for shape in SHAPES if overload.tensor_arguments else SHAPES[:1]:
        for call in _first_guesses(overload, shape):
            if observation := _observe(overload, call):
                seen.add(observation)
                seen.update(
                    _observe(overload, each)
                    for each in _neighbours(overload, call, shape)
                )
                break
    return {observation for observation in seen if observation and observation.results}


def _first_guesses(overload: Overload, shape: tuple[int, ...]) -> Iterator[Call]:
    options = {
        argument.name: candidates(overload.name, argument, shape)
        for argument in overload.arguments
        if argument.default is None
    }
    if not all(options.values()):
        return
    picks = (
        pick
        for cost in range(sum(len(values) for values in options.values()) + 1)
        for pick in _picks([len(values) for values in options.values()], cost)
    )
    calls = [
        {name: options[name][index] for name, index in zip(options, pick)}
        for pick in itertools.islice(picks, _SEARCH_LIMIT)
    ]
    yield from calls
    # Some operators need one of their optional arguments, as clamp does.
    for argument in overload.arguments:
        if argument.default == "None":
            for value in candidates(overload.name, argument, shape)[1:3]:
                yield {**calls[0], argument.name: value}
    # Some take only integers, complex numbers or sparse tensors.
    for call in calls[:2]:
        yield _with_all_tensors(call, torch.int64, Form.CONTIGUOUS)
        yield _with_all_tensors(call, torch.complex64, Form.CONTIGUOUS)
        yield _with_all_tensors(call, torch.float32, Form.SPARSE)


def _picks(counts: list[int], total: int) -> Iterator[tuple[int, ...]]:
    """Yields each way to pick one index per count so that they sum to `total`."""
    if not counts:
        if total == 0:
            yield ()
        return
    for index in range(min(counts[0], total + 1)):
        for rest in _picks(counts[1:], total - index):
            yield (index, *rest)


def _with_all_tensors(call: Call, dtype: torch.dtype, form: Form) -> Call:
    return {
        name: replace(value, dtype=dtype, form=form)
        if isinstance(value, TensorRecipe)
        else value
        for name, value in call.items()
    }


def _neighbours(
    overload: Overload, call: Call, shape: tuple[int, ...]
) -> Iterator[Call]:
    for argument in overload.arguments:
        current = call.get(argument.name)
        values = candidates(overload.name, argument, shape)
        if isinstance(current, TensorRecipe):
            values += variants(current)
        for value in values:
            if value != current:
                changed = {**call, argument.name: value}
                yield changed
                # Whether a new size needs a copy depends on the strides too.
                if overload.marked_as_alias and not overload.in_place:
                    yield _with_all_tensors(changed, torch.float32, Form.TRANSPOSED)


def _observe(overload: Overload, call: Call) -> Observation | None:
    # The target of an in-place call has no graph, so any that it gains was brought.
    target = overload.arguments[0].name if overload.in_place else None
    values = {name: _build(value, name != target) for name, value in call.items()}
    inputs = [
        tensor
        for name in overload.tensor_arguments
        for tensor in _tensors_in(values.get(name))
    ]
    input_shapes = tuple(tuple(tensor.shape) for tensor in inputs)
    inputs_require_grad = any(tensor.requires_grad for tensor in inputs)
    try:
        packet = getattr(torch.ops.aten, overload.name)
        operator = getattr(packet, overload.schema.name.overload_name or "default")
        returned = operator(**values)
    except (RuntimeError, ValueError, TypeError, IndexError, AttributeError):
        return None

    returns = overload.schema.returns
    outputs = [
        output
        for output, declared in zip(
            returned if len(returns) > 1 else [returned], returns
        )
        if declared.type.is_tensor_like()
    ]
    return Observation(
        given=frozenset(name for name, value in call.items() if value is not None),
        input_shapes=input_shapes,
        inputs_require_grad=inputs_require_grad,
        results=tuple(
            _describe(position, tensor, inputs)
            for position, output in enumerate(outputs)
            for tensor in _tensors_in(output)
        ),
    )


def _build(value: object, requires_grad: bool) -> object:
    if isinstance(value, TensorRecipe):
        return value.build(requires_grad)
    if isinstance(value, list):
        return [_build(item, requires_grad) for item in value]
    return value


def _tensors_in(value: object) -> list[torch.Tensor]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, torch.Tensor)]


def _describe(
    position: int, tensor: torch.Tensor, inputs: list[torch.Tensor]
) -> Result:
    shares = [_share_storage(tensor, each) for each in inputs]
    return Result(
        position=position,
        shape=() if tensor.is_nested else tuple(tensor.shape),
        floating=tensor.is_floating_point() or tensor.is_complex(),
        requires_grad=tensor.requires_grad,
        shares_first_input=any(shares[:1]),
        shares_any_input=any(shares),
    )


def _share_storage(left: torch.Tensor, right: torch.Tensor) -> bool:
    return left is right or not _storages(left).isdisjoint(_storages(right))


def _storages(tensor: torch.Tensor) -> set[int]:
    if tensor.is_sparse:
        return _storages(tensor._values()) | _storages(tensor._indices())
    if tensor.layout != torch.strided:
        return set()
    # The storage's identity: empty storages all have the same data pointer.
    return {tensor.untyped_storage()._cdata}
