"""Turns an operator's definitions and observations into its row."""

import itertools
import math

from definitions import Overload
from probe import Observation
from table import Aliasing, Row, Shape


def classify(overloads: list[Overload], observed: list[set[Observation]]) -> Row:
    """Merges overloads into one row. `observed` has one set for each of them."""
    calls = set().union(*observed)
    no_graph = -1
    for overload, own_calls in zip(overloads, observed):
        no_graph &= _no_graph(overload, own_calls)
    return Row(
        name=overloads[0].name,
        count=overloads[0].result_count,
        aliasing=_aliasing(overloads, calls),
        no_graph=no_graph,
        shape=_shape(*_main_overloads(overloads, observed)),
        probed=bool(calls),
    )


def _aliasing(overloads: list[Overload], calls: set[Observation]) -> Aliasing:
    if all(overload.in_place for overload in overloads):
        return Aliasing.IN_PLACE
    marked = [overload.marked_as_alias for overload in overloads]
    if not calls:
        # Whatever its marks say, a composite may copy its input or pass it through.
        if any(each.composite and each.tensor_arguments for each in overloads):
            return Aliasing.MAY_ALIAS
        if all(marked):
            return Aliasing.VIEW
    results = [result for call in calls for result in call.results]
    if results and all(result.shares_first_input for result in results):
        return Aliasing.VIEW
    if any(marked) or any(result.shares_any_input for result in results):
        return Aliasing.MAY_ALIAS
    return Aliasing.COPY


def _no_graph(overload: Overload, calls: set[Observation]) -> int:
    sources = overload.tensor_arguments[1 if overload.in_place else 0 :]
    # torch::*_like bypasses autograd. The bare randint_like that the probe calls does
    # not, but gains only a placeholder for its missing derivative.
    if not sources or overload.name.endswith("_like"):
        return (1 << overload.result_count) - 1

    tried_every_source = all(
        any(name in call.given for call in calls) for name in sources
    )
    tried_with_grad = any(call.inputs_require_grad for call in calls)
    mask = 0
    for position in range(overload.result_count):
        results = [r for call in calls for r in call.results if r.position == position]
        if any(result.requires_grad for result in results):
            continue
        declared = overload.non_differentiable >> position & 1
        integral = not any(result.floating for result in results)
        shown = results and tried_every_source and (tried_with_grad or integral)
        if declared or shown:
            mask |= 1 << position
    return mask


def _main_overloads(
    overloads: list[Overload], observed: list[set[Observation]]
) -> tuple[list[Overload], set[Observation]]:
    """Leaves out an overload that alone returns a list, such as where(condition)."""
    pairs = list(zip(overloads, observed))
    pairs = [pair for pair in pairs if not pair[0].returns_list] or pairs
    return [pair[0] for pair in pairs], set().union(*(pair[1] for pair in pairs))


def _shape(overloads: list[Overload], calls: set[Observation]) -> Shape:
    if overloads[0].name.endswith("_like"):
        return Shape.LIKE
    if all(_is_factory(overload) for overload in overloads):
        return Shape.FACTORY
    if all(_is_loss(overload) for overload in overloads):
        return Shape.LOSS
    if any("reduction" in overload.tags for overload in overloads) or _reduces(calls):
        return Shape.REDUCTION
    if all(_takes_list(overload) for overload in overloads):
        return Shape.JOIN if _joins(calls) else Shape.OTHER
    if all("pointwise" in each.tags for each in overloads) or _keeps_shape(calls):
        return Shape.POINTWISE
    return Shape.OTHER


def _is_factory(overload: Overload) -> bool:
    if overload.schema.arguments.tensor_options is None:
        return False
    # new_* takes only options from its tensor, and linspace only its end points.
    return (
        not overload.tensor_arguments
        or overload.name.startswith("new_")
        or any(argument.name == "steps" for argument in overload.arguments)
    )


def _is_loss(overload: Overload) -> bool:
    return any(
        argument.name == "reduction" and str(argument.type) == "int"
        for argument in overload.arguments
    )


def _takes_list(overload: Overload) -> bool:
    return any(str(each.type) == "Tensor[]" for each in overload.arguments[:1])


def _reduces(calls: set[Observation]) -> bool:
    """Whether each call that names no dimension turns many elements into one."""
    whole = [
        call
        for call in calls
        if call.input_shapes
        and math.prod(call.input_shapes[0]) > 1
        and call.given.isdisjoint({"dim", "keepdim"})
    ]
    return bool(whole) and all(
        result.shape == () and not result.shares_any_input
        for call in whole
        for result in call.results
    )


def _joins(calls: set[Observation]) -> bool:
    return bool(calls) and all(
        len(call.results) == 1
        and math.prod(call.results[0].shape) == sum(map(math.prod, call.input_shapes))
        for call in calls
    )


def _keeps_shape(calls: set[Observation]) -> bool:
    if not all(call.input_shapes for call in calls):
        return False
    # A product of square matrices keeps its shape too, so ask for unequal extents.
    return any(len(set(call.input_shapes[0]) - {1}) > 1 for call in calls) and all(
        result.shape in (call.input_shapes[0], _broadcast(call.input_shapes))
        for call in calls
        for result in call.results
    )


def _broadcast(shapes: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    columns = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    return tuple(max(column) for column in columns)[::-1]
