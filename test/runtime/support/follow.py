"""Usage: follow.py TENSORLIFE BLOCKS

Follows a running job through a pipe and on a terminal. Each step waits for output, and
none for a time.
"""

import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
from collections.abc import Iterator
from pathlib import Path

tensorlife, blocks = sys.argv[1:]


@contextlib.contextmanager
def job(trace: str) -> Iterator[None]:
    """Grows by 8 MiB, and then works until it is killed."""
    command = [
        tensorlife,
        "run",
        "--trace-size=1MiB",
        "--trace",
        trace,
        blocks,
        "serve",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            assert process.stdout and process.stdout.readline() == b"ready\n"
            yield
        finally:
            process.terminate()


def read_until(descriptor: int, pattern: str) -> str:
    seen = b""
    while not re.search(pattern.encode(), seen):
        part = os.read(descriptor, 1)
        assert part, f"no {pattern!r} in:\n{seen.decode()}"
        seen += part
    return seen.decode()


def through_pipe() -> None:
    """Starts before the job, and ends when that is killed."""
    command = [tensorlife, "report", "--follow", "--json", "last.json", "piped"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        assert follower.stdout
        output = follower.stdout.fileno()
        read_until(output, "waiting for the first allocation\n")
        with job("piped"):
            view = read_until(
                output, r"8\.0 MiB +8\.0 MiB +\S*blocks.cpp:\d+ in grow\n"
            )
            assert re.search(
                r"pid \d+ +8 marked +cpu +8\.0 MiB +8\.0 MiB +\S*█", view
            ), view
            assert "\x1b" not in view and follower.poll() is None
        read_until(output, r"tensorlife: .* so far\n")
    report = json.loads(Path("last.json").read_text())
    assert follower.returncode == ["clean", "findings"].index(report["verdict"])
    assert report["processes"][0]["steps"] == 8


def on_terminal() -> None:
    """Fits a short window, and gives the report so far at an interrupt."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 4, 40, 0, 0))
    command = [tensorlife, "report", "--follow", "--limit=1MiB", "shown"]
    with (
        job("shown"),
        subprocess.Popen(command, stdout=terminal, env={"TERM": "xterm"}) as follower,
    ):
        os.close(terminal)
        view = read_until(screen, r"\x1b\[\?7h")
        follower.send_signal(signal.SIGINT)
        rest = read_until(screen, r"tensorlife: \d findings? so far")
    assert view.startswith("\x1b[?7l") and view.count("\n") == 3, view
    assert rest.startswith("\r\x1b[3A\x1b[J") and "above the limit" in rest, rest
    assert follower.returncode == 1


def after_the_end() -> None:
    subprocess.run([tensorlife, "run", "--trace=over", blocks, "clean"], check=True)
    report = subprocess.check_output([tensorlife, "report", "over"])
    followed = subprocess.check_output([tensorlife, "report", "--follow", "over"])
    assert followed.endswith(report)


through_pipe()
on_terminal()
after_the_end()
