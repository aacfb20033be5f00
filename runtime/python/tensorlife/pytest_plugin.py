"""With `pytest --tensorlife`, each test is recorded and judged by itself.

pytest loads this wherever the package is installed, so without the flag it only
declares its options and its marker.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

from . import _recording
from ._installation import NotInstalledError, find_program, find_shim
from ._pytest_judge import Judge

# The number of the process that restarted itself. Its workers inherit the variable.
_OWNER_VARIABLE = "TENSORLIFE_PYTEST"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tensorlife")
    group.addoption(
        "--tensorlife",
        action="store_true",
        help="fail the tests that waste tensor memory or exceed their limit",
    )
    group.addoption(
        "--tensorlife-suppressions",
        metavar="FILE",
        help="hide the findings that these rules match",
    )
    group.addoption(
        "--tensorlife-traces",
        metavar="FOLDER",
        help="keep each test's traces in a folder of its own in here",
    )


def _is_own_command(arguments: object) -> bool:
    """Whether a restart would run pytest as it was asked for, and nothing else."""
    script = Path(sys.argv[0])
    name = script.parent.name if script.name == "__main__.py" else script.name
    return name in ("pytest", "py.test") and arguments == tuple(sys.argv[1:])


# This has to come before pytest captures the streams, and before conftest.py
# imports torch.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config,
) -> Generator[None, None, None]:
    owner = os.getenv(_OWNER_VARIABLE)
    if owner == str(os.getpid()):
        scratch = Path(os.environ[_recording.TRACE_VARIABLE])
        atexit.register(_recording.remove_traces, scratch)
    elif (
        early_config.known_args_namespace.tensorlife
        and owner is None
        and not _recording.has_shim()
        and _is_own_command(early_config.invocation_params.args)
    ):
        # pytest_configure explains this error.
        with contextlib.suppress(NotInstalledError):
            shim = find_shim(find_program())
            os.environ[_OWNER_VARIABLE] = str(os.getpid())
            scratch = Path(tempfile.mkdtemp(prefix="tensorlife-")).absolute()
            _recording.restart_with_shim(shim, scratch)
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "tensorlife(limit=None, min_bytes=None, suppress=()): under --tensorlife, the"
        " highest peak that the test may have on a device, and the findings to ignore",
    )
    if not config.getoption("tensorlife"):
        return
    try:
        program = find_program()
        find_shim(program)
    except NotInstalledError as error:
        raise pytest.UsageError(f"--tensorlife: {error}") from None
    if _OWNER_VARIABLE not in os.environ or not _recording.has_shim():
        raise pytest.UsageError(
            "--tensorlife restarts pytest with the shim loaded, and could not; start"
            " 'pytest' or 'python -m pytest' itself, outside 'tensorlife run', with the"
            " plugin installed or named by -p"
        )

    config.pluginmanager.register(Judge(config, program), "tensorlife-judge")
