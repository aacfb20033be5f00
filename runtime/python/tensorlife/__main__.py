"""`python -m tensorlife` becomes the native program."""

import os
import signal
import sys

from ._installation import NotInstalledError, find_program


def main() -> int:
    try:
        program = find_program()
        # Python ignores these, and a program under `run` would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [str(program), *sys.argv[1:]])
    except (NotInstalledError, OSError) as error:
        print(f"tensorlife: error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
