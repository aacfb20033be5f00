"""Generates matchers/OperatorTable.inc from the installed PyTorch."""

import argparse
import difflib
import gc
import os
import sys
from pathlib import Path

from table import render

_TABLE = Path(__file__).resolve().parents[2] / "matchers" / "OperatorTable.inc"


def generate() -> str:
    # Set before torch loads: a GPU must not change the table, and threads do not
    # survive a fork.
    os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    try:
        import torch
        from classify import classify
        from definitions import load_operators
        from isolation import probe_rows
        from probe import can_probe
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; run this with a Python that has torch and PyYAML")

    operators = load_operators()
    gc.freeze()  # Or each child's collector copies the whole heap.
    observed = probe_rows([row for row in operators if can_probe(row[0].name)])
    rows = [
        classify(overloads, [observed.get(overload, set()) for overload in overloads])
        for overloads in operators
    ]
    return render(rows, torch.__version__.partition("+")[0])


def main() -> int:
    parser = argparse.ArgumentParser(prog="operator_table", description=__doc__)
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; show the difference and fail if the table is out of date",
    )
    check = parser.parse_args().check

    table = generate()
    if not check:
        _TABLE.write_text(table)
        return 0
    committed = _TABLE.read_text() if _TABLE.exists() else ""
    if committed == table:
        return 0
    sys.stdout.writelines(
        difflib.unified_diff(
            committed.splitlines(keepends=True),
            table.splitlines(keepends=True),
            "committed",
            "generated",
            n=0,
        )
    )
    print(f"error: {_TABLE} is out of date; rerun without --check", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
