"""A scene for each kind of edit: code that invites it, until a piece forbids it."""

from __future__ import annotations

import keepers
from keepers import FIELD
from scene import Life, Scene, Terms, Window
from syntax import Block, Loop, Node, Slot


def slots(count: int) -> list[Slot]:
    return [Slot() for _ in range(count)]


def repeated(scene: Scene, *body: Node) -> Loop:
    return Loop(scene.text("%step"), 3, [*body])


def guard(scene: Scene) -> None:
    """Two runs that nothing differentiates, and mostly training after them."""
    scene.begin_piece()
    early, between, late, end = slots(4)
    out, other = scene.text("%out"), scene.text("%other")
    second = Terms(Slot(), "$sum += total($model(batch() + (@N)));").write()
    twice = scene.random.random() < 0.6
    run = scene.pick("$model(batch())", "$model->forward(batch()).cpu()")
    training = scene.pick(
        "train($model);", "$model(batch()).square().mean().backward();", ""
    )
    body: list[Node] = [
        early,
        scene.variable("Tensor", "%out", run),
        scene.variable("Tensor", "%other", "batch()"),
        between,
        scene.pick("$sum += total(%out);", "$sum += %out.mean().item<double>();"),
        second.statement if twice else Slot(),
        training,
        late,
    ]
    scene.body = [scene.either(Block("", body), repeated(scene, *body)), end]
    scene.windows = [
        Window(out, between, late, Life.BOTH, out, in_scope=True),
        Window(out, between, late, Life.BOTH),
        Window(out, between, end, Life.NOTHING),
        Window(out, between, early, Life.NOTHING),
    ]
    if twice:
        scene.windows.append(Window(other, between, late, Life.BOTH, in_scope=True))
        scene.windows.append(Window(out, between, second, Life.BOTH, out, True))
    scene.harmless = [Window(other, between, between, Life.BOTH, other, True)]


def detach(scene: Scene) -> None:
    """A log of a metric that keeps its graph."""
    log = keepers.declare(scene, keepers.LISTS)
    early, made, stored, late, end = slots(5)
    metric, last = scene.text("%metric"), scene.text(log.last)
    loop = repeated(
        scene,
        early,
        scene.variable("Tensor", "%out", "$model(batch())"),
        scene.variable("Tensor", "%metric", scene.pick("%out.abs()", "%out.square()")),
        made,
        scene.text(log.store, V=metric),
        stored,
        scene.pick("%out.mean().backward();", "%out.mean().backward({}, true);"),
        late,
    )
    scene.body = [loop, end, scene.text(f"$sum += {log.read};")]
    inside = scene.text(log.sequence)
    scene.windows = [
        Window(last, stored, end, Life.BOTH, last, container=inside),
        Window(last, end, end, Life.BOTH, last, True, container=inside),
        Window(last, stored, early, Life.BOTH, container=inside),
        Window(metric, made, late, Life.BOTH, metric, True),
        Window(metric, made, end, Life.DATA, last),
    ]
    scene.harmless = [Window(metric, made, made, Life.BOTH, metric, True)]


VIEWS = {
    "[1]": 1,
    ".select(1, 3)": 1,
    ".diagonal()": 1,
    ".narrow(0, 2, 1)": 2,
    ".slice(1, 4, 6)": 2,
}


def clone(scene: Scene) -> None:
    """A small view of each step's tensor is kept."""
    rows = keepers.declare(scene, keepers.LISTS)
    early, made, stored, end = slots(4)
    base, last = scene.text("%base"), scene.text(rows.last)
    view, rank = scene.random.choice([*VIEWS.items()])
    # Whole numbers add up to the same in any order, so a copy has the view's sum.
    whole = "torch::randint(-8, 9, {128, 128}, torch::dtype(torch::kFloat).device(device()))"
    loop = repeated(
        scene,
        early,
        scene.variable("Tensor", "%base", whole),
        made,
        scene.text(rows.store, V=base + view),
        stored,
    )
    scene.body = [loop, end, scene.text(f"$sum += {rows.read};")]
    inside = scene.text(rows.sequence)
    scene.windows = [
        Window(base, made, stored, Life.BOTH, base, True),
        Window(base, stored, stored, Life.BOTH, base, True),
        Window(base, made, early, Life.NOTHING),
        Window(last, stored, early, Life.BOTH, rank=rank, container=inside),
        Window(last, end, end, Life.BOTH, last, True, rank, inside),
    ]
    scene.harmless = [Window(base, made, made, Life.BOTH, base, True)]


def later_work(scene: Scene, step: Slot) -> list[Node]:
    if scene.random.random() < 0.85:
        return [Loop(scene.text("%epoch"), 2, ["train($model);", step])]
    scene.features.add("OpenMP")
    header = scene.text("for (int %epoch = 0; %epoch < 2; ++%epoch)")
    # Only one thread works, so that the result is the same in every run.
    work = Block(scene.text("if (%epoch)"), ["$sum += total(batch());", step])
    return ["#pragma omp parallel for num_threads(2)", Block(header, [work])]


def release(scene: Scene) -> None:
    """A list stays full through work that does not name it."""
    idle = keepers.declare(scene, keepers.LISTS)
    made, stored, full, read, step, end = slots(6)
    item, last = scene.text("%item"), scene.text(idle.last)
    scene.body = [
        repeated(
            scene,
            scene.variable("Tensor", "%item", "batch()"),
            made,
            scene.text(idle.store, V=item),
            stored,
        ),
        full,
        scene.text(f"$sum += {idle.read};"),
        read,
        *later_work(scene, step),
        end,
    ]
    inside = scene.text(idle.sequence)
    scene.windows = [
        Window(item, made, end, Life.DATA),
        Window(item, made, step, Life.DATA),
        Window(last, stored, end, Life.BOTH, container=inside),
        Window(last, full, step, Life.BOTH, in_scope=True, container=inside),
        Window(last, read, end, Life.BOTH, in_scope=True, container=inside),
    ]
    scene.harmless = [Window(last, full, read, Life.BOTH, last, True, container=inside)]


def reset(scene: Scene) -> None:
    """A tensor is made before the one that it replaces is freed."""
    cell = scene.text(keepers.declare(scene, keepers.CELLS).last)
    start, early, late = slots(3)
    value = scene.pick(
        "torch::full({1024, 1024}, float(@N), device())", f"{FIELD}.add_(@N)"
    )
    assignment = Terms(Slot(), f"{cell} = {value};").write()
    loop = repeated(scene, early, assignment.statement, late, f"$sum += total({cell});")
    scene.body = [start, loop]
    scene.windows = [
        Window(cell, early, assignment, Life.BOTH, cell, True),
        Window(cell, late, assignment, Life.BOTH),
        Window(cell, start, assignment, Life.OBJECT, in_scope=True),
        Window(cell, early, late, Life.OBJECT, cell, True),
    ]
    scene.harmless = [Window(cell, late, late, Life.BOTH, cell, True)]


def reset_moving_target(scene: Scene) -> None:
    """The same, where the assignment itself changes the place that it names."""
    scene.begin_piece("changing index")
    scene.declare("std::array<Tensor, 2>", "%pair", f"{{{FIELD}, {FIELD}}}")
    if scene.random.random() < 0.5:
        scene.declare("int", "%slot")
    else:
        scene.define("inline int %slot = 0;")
    flip = "%slot = 1 - %slot"
    target, effect = scene.random.choice(
        [
            ("%pair[%slot]", flip),
            ("%pair.at(%slot)", flip),
            ("(%slot ? %pair[1] : %pair[0])", flip),
            ("*%cursor", f"%cursor = &%pair[{flip}]"),
            ("%pair[%slot++ % 2]", ""),
            (f"%pair[{flip}]", ""),
        ]
    )
    if "%cursor" in target:
        scene.declare("Tensor *", "%cursor", "&%pair[0]")
    value = FIELD
    if effect:
        value = scene.call("Tensor", scene.text(f"{effect}; return {FIELD};"))
    scene.body = [
        repeated(scene, scene.text(f"{target} = {value};")),
        scene.text("$sum += total(%pair[0]) + 2 * total(%pair[1]);"),
    ]


def reset_owner(scene: Scene) -> None:
    """The same, for an object whose end can be told from its successor's start."""
    scene.begin_piece("destructor")
    scene.define("inline int %live = 0;")
    begin, finish = scene.random.choice(
        [("record(1);", "record(2);"), ("record(++%live);", "--%live;")]
    )
    effects = f"%Counted() {{ {begin} }} ~%Counted() {{ {finish} }}"
    scene.define(f"struct %Counted {{ {effects} }};")
    base, member = scene.random.choice(
        [(" : %Counted", ""), ("", " %Counted counted;")]
    )
    scene.define(f"struct %Buffer{base} {{ Tensor field = {FIELD};{member} }};")
    pointer = scene.pick("unique", "shared")
    scene.declare(f"std::{pointer}_ptr<%Buffer>", "%owner")
    scene.body = [
        repeated(
            scene,
            scene.text(f"%owner = std::make_{pointer}<%Buffer>();"),
            scene.text("$sum += total(%owner->field);"),
        )
    ]


def copy_entry(scene: Scene) -> None:
    """Each entry of a host list is replaced with its copy on the device."""
    scene.begin_piece()
    parts = scene.pick("chunk(3)", "split(128)")
    scene.declare(
        "@List", "%held", f"torch::rand({{384, 128}}, torch::kDouble).{parts}"
    )
    scene.holder = scene.text("%held")
    start, early, moved, end = slots(4)
    if by_reference := scene.random.random() < 0.6:
        scene.variable("Tensor", "%entry")
        header = f"for ({scene.pick('Tensor', 'auto')} &%entry : %held)"
        entry = "%entry"
    else:
        scene.variable("size_t", "%index")
        header = "for (size_t %index = 0; %index < %held.size(); ++%index)"
        entry = "%held[%index]"
    entry = scene.text(entry)
    body: list[Node] = [
        early,
        f"{entry} = {entry}.to(device(), torch::kFloat);",
        moved,
        f"$sum += total({entry});",
    ]
    scene.body = [start, Block(scene.text(header), body), end]
    first, last = scene.text("%held[0]"), scene.text("%held.back()")
    scene.windows = [
        Window(entry, moved, early, Life.BOTH),
        Window(entry, moved, end, Life.BOTH, name_lasts=by_reference),
        Window(first, start, moved, Life.OBJECT, entry, True),
        Window(last, start, moved, Life.OBJECT, entry, True, container=scene.holder),
    ]
    scene.harmless = [Window(entry, moved, moved, Life.BOTH, entry, True)]
