#!/usr/bin/env python3
"""Prints the findings that appear and vanish between two builds of the checker."""

import argparse
import sys
from pathlib import Path

from findings import check


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the tensorlife to compare with")
    parser.add_argument("new", type=Path, help="the tensorlife to judge")
    parser.add_argument("projects", type=Path, help="a folder of checkouts")
    parser.add_argument("flags", nargs="*", help="after '--', flags for both")
    args = parser.parse_args()
    projects = sorted(path for path in args.projects.glob("*") if path.is_dir())
    if not projects:
        parser.error(f"'{args.projects}' holds no folder")

    appeared = vanished = kept = 0
    for project in projects:
        old, new = (check(build, project, args.flags) for build in (args.old, args.new))
        for finding in sorted(old ^ new):
            print("+" if finding in new else "-", finding)
        appeared += len(new - old)
        vanished += len(old - new)
        kept += len(old & new)
    print(f"{appeared} appeared, {vanished} vanished, {kept} stayed")
    return int(appeared + vanished > 0)


if __name__ == "__main__":
    sys.exit(main())
