"""Programs whose bugs are known: each phase is written with its bug or without."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from syntax import Block, Loop, Node, Part

STEP = {"$model": "Model", "$sum": "double"}


def steps(random: Random, *body: Node) -> Loop:
    """A loop that may leave a step, or all the rest, early."""
    exits: list[list[Node]] = [
        [],
        [Block("if (skips($step))", ["continue;"])],
        [Block("if (stops($step))", ["break;"])],
    ]
    return Loop("$step", 6, [*random.choice(exits), *body])


def new_list(random: Random) -> tuple[list[Node], str]:
    """Declares `$list`, and gives it or an alias of it to store through."""
    if random.random() < 0.5:
        return ["@List $list;"], "$list"
    return ["@List $list;", "@List &$same = $list;"], "$same"


def log(random: Random, faulty: bool) -> list[Node]:
    declared, into = new_list(random)
    metric = random.choice(["$output.norm()", "$output.abs().mean()", "$output.var()"])
    body: list[Node] = [
        "Tensor $output = $model(batch());",
        f"{into}.push_back({metric}{'' if faulty else '.detach()'});",
        "$output.mean().backward();",
    ]
    step = Part({**STEP, into: "@List"}, body)
    return [*declared, steps(random, step), "$sum += total(torch::stack($list));"]


def validation(random: Random, faulty: bool) -> list[Node]:
    guard = random.choice(
        ["torch::NoGradGuard $off;", "torch::AutoGradMode $off(false);"]
    )
    loop = steps(random, Part(STEP, ["$sum += total($model(batch()));"]))
    return [Part(STEP, [loop] if faulty else [guard, loop])]


def idle_list(random: Random, faulty: bool) -> list[Node]:
    declared, into = new_list(random)
    return [
        *declared,
        steps(random, Part({into: "@List"}, [f"{into}.push_back(batch());"])),
        Part({**STEP, "$list": "@List"}, ["$sum += total(torch::cat($list));"]),
        *([] if faulty else [random.choice(["$list.clear();", "$list = {};"])]),
        "train($model);",
    ]


def rebinding(random: Random, faulty: bool) -> list[Node]:
    body: list[Node] = [
        "$grid = torch::rand({1024, 1024}, device());",
        "$sum += total($grid[0]);",
    ]
    step = Part(
        {**STEP, "$grid": "Tensor"}, body if faulty else ["$grid.reset();", *body]
    )
    return ["Tensor $grid;", steps(random, step)]


def view(random: Random, faulty: bool) -> list[Node]:
    declared, into = new_list(random)
    row = random.choice(["[2]", ".select(0, -1)", ".narrow(0, 4, 1)"])
    store = f"{into}.push_back(batch(){row}{'' if faulty else '.clone()'});"
    loop = steps(random, Part({into: "@List"}, [store]))
    return [*declared, loop, "$sum += total(torch::stack($list));"]


def carried_state(random: Random, faulty: bool) -> list[Node]:
    body: list[Node] = ["$state = $model($state);", "$state.mean().backward({}, true);"]
    if not faulty:
        body.append(random.choice(["$state = $state.detach();", "$state.detach_();"]))
    return [
        "Tensor $state = batch();",
        steps(random, Part({**STEP, "$state": "Tensor"}, body)),
    ]


def transfer(random: Random, faulty: bool) -> list[Node]:
    body: list[Node] = [
        "$part = $part.to(device(), torch::kFloat);",
        "$sum += total($part);",
    ]
    header = f"for (Tensor {'&' if faulty else ''}$part : $list)"
    return [
        f"@List $list = torch::randint(9, {{768, 128}}, torch::kUInt8).{random.choice(['chunk(6)', 'split(128)'])};",
        Block(header, [Part({**STEP, "$part": "Tensor"}, body)]),
    ]


PHASES: dict[str, Callable[[Random, bool], list[Node]]] = {
    "tensor-undetached-log": log,
    "tensor-missing-no-grad": validation,
    "tensor-container-outlives-loop": idle_list,
    "tensor-allocate-before-free": rebinding,
    "tensor-view-pins-storage": view,
    "tensor-carried-graph": carried_state,
    "tensor-inplace-transfer": transfer,
}


def generate(random: Random) -> tuple[list[Node], list[str]]:
    """Gives a program, and the check that each of its bugs belongs to."""
    chance = random.choice([0, 0.5])
    body: list[Node] = []
    bugs = []
    for check in random.sample(list(PHASES), random.randint(1, 3)):
        faulty = random.random() < chance
        header = random.choice(
            ["", "if (stops(4))", "for (int $epoch = 0; $epoch < 2; ++$epoch)"]
        )
        body += [Block(header, PHASES[check](random, faulty)), "train($model);"]
        bugs += [check] * faulty
    return body, sorted(bugs)
