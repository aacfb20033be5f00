"""Turns a seed into a program, and into what is known of it."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

import borrows
import effects
import gpu
import invitations
import mixtures
import phases
import threads
from scene import Scene, Window
from syntax import Block, Node, Style, Text, write

GUARD = r"GradGuard|GradMode|InferenceMode"
OUTWEIGH_TRAINING = {
    "tensor-allocate-before-free",
    "tensor-container-outlives-loop",
    "tensor-undetached-log",
}
OWN_TORCH = [
    "namespace torch { struct Backend {}; }",
    "namespace torch { struct NoGradGuard { NoGradGuard() { record(5); } }; }",
    "namespace backend {} namespace torch = backend; namespace at { using namespace ::at; }",
    "struct torch {};",
]


@dataclass
class Program:
    seed: int
    body: list[Node] = field(default_factory=list)
    style: Style = Style()
    features: set[str] = field(default_factory=set)
    bugs: list[str] | None = None
    """The checks that must report it, if they are known."""
    protected: str = ""
    """No edit may write a line that matches this, since running would not show the harm."""
    needs_gpu: bool = False
    workers_waste: bool = False
    """Whether the only runs that need a guard are shared with other threads."""

    @property
    def peaks_at_bug(self) -> bool:
        """Whether it is one phase, whose bug has a fix that must lower the peak."""
        # A phase and the training after it are two nodes.
        return len(self.body) == 2 and not OUTWEIGH_TRAINING.isdisjoint(self.bugs or [])

    @property
    def name(self) -> str:
        return f"p{self.seed}"

    def text(self) -> Text:
        return write(self.name, self.body, self.style)


Stage = Callable[[Scene], None]
Piece = Callable[[Scene, list[Window]], None]

LIFETIME: list[Piece] = [
    *[borrows.borrow] * 6,
    *[borrows.point] * 3,
    threads.read_on_worker,
]
ON_GPU: list[Piece] = [gpu.side_stream, gpu.graph, gpu.pointer_table]
# The pieces that are most likely to forbid each edit.
THREATS: dict[Stage, list[Piece]] = {
    invitations.guard: [
        *LIFETIME,
        *[borrows.read_flag] * 2,
        *[effects.read_mode, effects.fill_cache, effects.end_with_effect] * 4,
    ],
    invitations.detach: [*[borrows.read_flag] * 3, borrows.compare, borrows.write],
    invitations.clone: [
        *[borrows.write] * 3,
        *[borrows.read_layout] * 2,
        borrows.borrow,
    ],
    invitations.release: [*LIFETIME, *[borrows.iterate] * 3],
    invitations.reset: LIFETIME,
    invitations.copy_entry: [
        borrows.point,
        borrows.borrow,
        borrows.compare,
        borrows.iterate,
    ],
}
PIECES = [*dict.fromkeys(itertools.chain(*THREATS.values()))]
# These scenes bring their own hazard, and stand in for the plain one at times.
VARIANTS: dict[Stage, list[Stage]] = {
    invitations.guard: [threads.guard_workers, threads.guard_workers, effects.autocast],
    invitations.reset: [
        invitations.reset_moving_target,
        invitations.reset_moving_target,
        invitations.reset_owner,
        threads.reset_under_pragma,
    ],
}


def add_pieces(scene: Scene, stage: Stage) -> None:
    random = scene.random
    for _ in range(random.choice([0, 1, 1, 1, 1, 1, 1, 2, 2, 3])):
        piece = random.choice(THREATS[stage] if random.random() < 0.8 else PIECES)
        piece(scene, scene.windows if random.random() < 0.9 else scene.harmless)


def compose(program: Program, random: Random) -> None:
    """Gives the program one or two scenes, each for another kind of edit."""
    numbers = itertools.count()
    stages = random.sample([*THREATS], random.choice([1, 1, 2]))
    if invitations.guard not in stages and random.random() < 0.2:
        stages[0] = invitations.guard
    for stage in stages:
        scene = Scene(random, numbers, program.features)
        if stage in VARIANTS and random.random() < 0.3:
            variant = random.choice(VARIANTS[stage])
            variant(scene)
            program.workers_waste = (
                variant is threads.guard_workers and len(stages) == 1
            )
            if variant is effects.autocast:
                program.protected = GUARD
        else:
            stage(scene)
            add_pieces(scene, stage)
        program.body.append(Block("", [scene.top, *scene.body]))
    # These pieces run the model too, so a guard may be theirs.
    if program.features & {"grad mode", "lasting cache"}:
        program.protected = ""


def compose_for_gpu(program: Program, random: Random) -> None:
    """Nothing follows the GPU's last read, so no release of the holder is right."""
    scene = Scene(random, itertools.count(), program.features)
    random.choice([invitations.release, invitations.reset, invitations.copy_entry])(
        scene
    )
    windows = [window for window in scene.windows if window.start is not scene.body[0]]
    random.choice(ON_GPU)(scene, windows)
    program.body = [Block("", [scene.top, *scene.body])]
    program.protected = scene.holder.removeprefix("$")
    program.needs_gpu = True


def generate(seed: int) -> Program:
    """Of ten seeds, two give known bugs, one random statements, and the rest scenes."""
    random = Random(seed)
    program = Program(seed)
    program.style = Style(
        while_loops=random.random() < 0.2,
        parts=random.choice(["inline", "helpers", "other file"]),
    )
    match seed % 10:
        case 0 | 5:
            program.body, program.bugs = phases.generate(random)
        case 1:
            program.body = mixtures.generate(random)
        case 2 if random.random() < 0.6:
            compose_for_gpu(program, random)
        case _:
            compose(program, random)
            if random.random() < 0.08:
                program.style = replace(
                    program.style, own_torch=random.choice(OWN_TORCH)
                )
                program.features.add("own torch namespace")
    return program
