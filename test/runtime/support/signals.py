"""Usage: signals.py BLOCKS TENSORLIFE

Checks how `run` passes on signals, and that a trace can be read at any time.
"""

import os
import signal
import subprocess
import sys

blocks, tensorlife = sys.argv[1:]


def serve() -> "subprocess.Popen[str]":
    command = [tensorlife, "run", "--trace=live", "--trace-size=1MiB", blocks, "serve"]
    server = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    assert server.stdout and server.stdout.readline() == "ready\n"
    return server


def report() -> str:
    done = subprocess.run(
        [tensorlife, "report", "--limit=1MiB", "live"], capture_output=True, text=True
    )
    assert done.returncode == 1 and "error" not in done.stdout, done
    assert "8.0 MiB is held from" in done.stdout, done
    return done.stdout


for number in (signal.SIGTERM, signal.SIGUSR1):
    server = serve()
    try:
        for _ in range(10):
            assert "running or killed" in report()
    finally:
        server.send_signal(number)
    assert "tensorlife:" in server.communicate()[1]
    assert server.returncode == -number

# The program does not outlive `run`: its end closes the pipes.
server = serve()
server.kill()
server.communicate()
report()

for number in (signal.SIGKILL, signal.SIGSEGV, signal.SIGBUS):
    done = subprocess.run(
        [tensorlife, "run", blocks, "die", str(int(number))],
        capture_output=True,
        text=True,
        env={**os.environ, "TENSORLIFE_TRACE_SIZE": "1MiB"},
    )
    assert done.returncode == -number and ": growth: " in done.stderr, done
