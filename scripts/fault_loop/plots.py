"""Draws each pair of runs."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from timelines import Timeline

_MIB = 1 << 20
_COLOURS = ["#c2410c", "#0369a1"]
_FEW_STEPS = 20

Series = tuple[list[float], list[float]]


def _draw(path: Path, title: str, unit: str, lines: dict[str, Series]) -> None:
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axes: Any = figure.subplots()
    for (label, (steps, values)), colour in zip(lines.items(), _COLOURS):
        axes.plot(steps, values, label=label, color=colour, linewidth=1.1)
    axes.set_title(title, loc="left", fontsize=11)
    axes.set(xlabel="step", ylabel=unit)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
    axes.margins(x=0)
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e5e5e5")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=120, metadata={"Software": None})


def _by_step(values: list[float], first: int) -> Series:
    return [first + index for index in range(len(values))], values


def _by_event(timeline: Timeline) -> Series:
    points = [
        (index + event / len(step), live / _MIB)
        for index, step in enumerate(timeline.steps[:-1])
        for event, live in enumerate(step)
    ]
    return [step for step, _ in points], [live for _, live in points]


def plot_memory(path: Path, title: str, faulty: Timeline, repaired: Timeline) -> None:
    is_short = len(faulty.steps) <= _FEW_STEPS
    lines = {
        f"{label}: peak {timeline.peak / _MIB:.1f} MiB": _by_event(timeline)
        if is_short
        else _by_step([peak / _MIB for peak in timeline.peaks[:-1]], first=1)
        for label, timeline in (("with the fault", faulty), ("repaired", repaired))
    }
    _draw(path, title, "MiB of tensors" if is_short else "each step's peak, MiB", lines)


def plot_times(path: Path, title: str, runs: dict[str, list[float]]) -> None:
    lines = {label: _by_step(times, first=2) for label, times in runs.items()}
    _draw(path, title, "CPU time, ms", lines)
