"""Scenes and pieces whose work is shared among threads."""

from __future__ import annotations

from keepers import FIELD
from scene import Life, Scene, Window
from syntax import Block, Node

LOOP = "for (int %index = 0; %index < 2; ++%index)"


def spread(scene: Scene, work: str) -> tuple[str, list[Node]]:
    """Gives a feature, and code that does the work for two indices, one or both on a worker."""
    loop = Block(scene.text(LOOP), [work])
    task = f"[&](int %index) {{ {work} }}"
    ranged = "for (int64_t %index = from; %index < to; ++%index)"
    ways: list[tuple[str, list[Node]]] = [
        ("OpenMP", ["#pragma omp parallel for num_threads(2)", loop]),
        ("OpenMP", ["#pragma omp parallel for num_threads(2)", f"{LOOP} {work}"]),
        (
            "OpenMP",
            [
                "#pragma omp parallel num_threads(2)",
                Block("", ["#pragma omp for", loop]),
            ],
        ),
        (
            "parallel_for",
            [
                "at::set_num_threads(2);",
                f"at::parallel_for(0, 2, 1, [&](int64_t from, int64_t to) {{ {ranged} {work} }});",
                "at::set_num_threads(1);",
            ],
        ),
        (
            "threads",
            [
                f"auto %task = {task};",
                "std::thread %worker(%task, 1);",
                "%task(0);",
                "%worker.join();",
            ],
        ),
        (
            "threads",
            [
                "std::vector<std::future<void>> %jobs;",
                f"for (int %job = 0; %job < 2; ++%job) %jobs.push_back(std::async(std::launch::async, {task}, %job));",
                "for (auto &%job : %jobs) %job.get();",
            ],
        ),
    ]
    feature, code = scene.random.choice(ways)
    return feature, [
        scene.text(each) if isinstance(each, str) else each for each in code
    ]


def guard_workers(scene: Scene) -> None:
    """Runs that need no gradient, on threads that a guard around them does not reach."""
    scene.begin_piece()
    scene.declare("@List", "%inputs", "{batch(), batch()}")
    scene.declare("std::array<double, 2>", "%scores")
    work = scene.text("%scores[%index] = total($model(%inputs[%index]));")
    feature, code = spread(scene, work)
    scene.features.add(feature)
    scene.body = [
        *code,
        scene.text("$sum += %scores[0] + 2 * %scores[1];"),
        scene.pick("train($model);", ""),
    ]


def read_on_worker(scene: Scene, windows: list[Window]) -> None:
    """A thread starts before the edit, and waits to read the subject until after it."""
    lasting = [w for w in windows if Life.OBJECT in w.lasts and w.name_lasts]
    if not lasting:
        return
    window = scene.random.choice(lasting)
    scene.begin_piece("threads")
    # The gate ends first, which stops a job that still waits.
    scene.declare("std::future<double>", "%job")
    scene.declare("std::promise<void>", "%gate")
    task = "[&, open = %gate.get_future()]() mutable { open.get(); return total(@T); }"
    scene.start(window, f"%gate = {{}}; %job = std::async(std::launch::async, {task});")
    scene.end(window, "(%job.valid() ? (%gate.set_value(), %job.get()) : 0)")


def reset_under_pragma(scene: Scene) -> None:
    """The assignment is all that a directive covers, and would lose that to a new line."""
    scene.begin_piece("OpenMP")
    scene.declare("Tensor", "%field", FIELD)
    assignment = scene.text(f"%field = {FIELD};")
    region = Block(
        "", [scene.pick("#pragma omp single", "#pragma omp master"), assignment]
    )
    step: list[Node] = [
        "#pragma omp parallel num_threads(2)",
        region,
        scene.text("$sum += total(%field);"),
    ]
    scene.body = [Block(scene.text(LOOP), step)]
