"""Configures lit. docs/development.md lists the substitutions and features."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import lit.formats

if not hasattr(config, "build_dir"):
    lit_config.fatal(
        "run lit on the build folder's copy of this path, such as build/test"
    )

bodies = lit_config.params.get("bodies", "parsed")
if bodies not in ("parsed", "skipped"):
    lit_config.fatal(f"unknown --param bodies={bodies}; choose parsed or skipped")

tests = Path(__file__).parent
build = Path(config.build_dir)
llvm_tools = Path(config.llvm_tools_dir)
torch = Path(config.torch_dir)

config.name = "tensorlife"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cpp", ".test"]
config.excludes = ["Inputs", "bench", "support", "unit"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test" / bodies)
config.environment["PATH"] = f"{llvm_tools}{os.pathsep}{config.environment['PATH']}"
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["TENSORLIFE_CACHE_DIR"] = str(build / "test" / "cache")
config.available_features |= {
    f"bodies-{bodies}",
    f"llvm-{config.llvm_version}",
    f"torch-{config.torch_version}",
}


def substitute(name, *words):
    config.substitutions.append((rf"%{name}\b", shlex.join(map(str, words))))


def python_of_wheel():
    """Returns the interpreter that libtorch was installed for, if it has PyYAML."""
    for prefix in torch.parents[3:4]:
        python = prefix / "bin" / "python3"
        if (
            python.exists()
            and subprocess.run([python, "-c", "import yaml"], check=False).returncode
            == 0
        ):
            return python
    return None


command = build / "bin" / "tensorlife"
plugin = build / "lib" / "libtensorlife-tidy.so"
clang_tidy = llvm_tools / "clang-tidy"
torch_flags = [
    *config.torch_flags,
    "-include-pch",
    build / "test" / f"torch-{bodies}.pch",
]

substitute("tensorlife", command)
substitute("clang_tidy", clang_tidy, f"--load={plugin}")
substitute("plugin", plugin)
substitute("torch_flags", *torch_flags)
substitute("torch_dir", torch)
substitute("torch_plain_flags", *config.torch_flags)
substitute("database", sys.executable, tests / "tools" / "Inputs" / "database.py")
substitute(
    "torch_link",
    f"-L{torch / 'lib'}",
    f"-Wl,-rpath,{torch / 'lib'}",
    "-Wl,--allow-shlib-undefined",
    "-ltorch_cpu",
    "-lc10",
)
substitute("cxx", llvm_tools / "clang++")
substitute("python", sys.executable)
substitute("project", tests.parent)
substitute("exits", tests / "support" / "exits")
substitute(
    "check_tensorlife",
    sys.executable,
    tests / "support" / "check_tensorlife.py",
    f"--command={command}",
    f"--clang-tidy={clang_tidy}",
    f"--plugin={plugin}",
    *(f"--flag={flag}" for flag in torch_flags),
)
if Path("/usr/local/cuda/bin/nvcc").exists():
    config.available_features.add("nvcc")
    substitute("nvcc", "/usr/local/cuda/bin/nvcc")
# Debian 12's default version, which is older than any that the plugin suits.
if shutil.which("clang-tidy-14"):
    config.available_features.add("clang-tidy-14")
if (Path(python_headers := sysconfig.get_path("include")) / "Python.h").exists():
    config.available_features.add("python-headers")
    substitute("headers_of_python", python_headers)
# The wheel carries pybind11, and Debian packages it apart from libtorch.
if (torch / "include" / "pybind11").exists() or Path("/usr/include/pybind11").exists():
    config.available_features.add("pybind11")
if torch_python := python_of_wheel():
    config.available_features.add("python-torch")
    substitute("torch_python", torch_python)
cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
if (sarif := cache_home / "tensorlife" / "venv" / "bin" / "sarif").exists():
    config.available_features.add("sarif-tools")
    substitute("sarif_python", sarif.with_name("python"))
