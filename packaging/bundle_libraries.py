"""Usage: bundle_libraries.py WHEEL OUTPUT-FOLDER

Copies into a wheel the shared libraries that its programs need, with their
licences, and gives it the manylinux tag that auditwheel finds it to deserve.

'auditwheel repair' cannot do this: it does not know where pip puts data files,
and the programs are installed as those.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from wheel.wheelfile import WheelFile

# Every manylinux system has these.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so\.\d+")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def needed_libraries(program: Path) -> dict[str, Path]:
    found = re.findall(r"^\t(\S+) => (.+) \(0x", run("ldd", program), re.MULTILINE)
    return {
        name: Path(path).resolve()
        for name, path in found
        if not SYSTEM_LIBRARY.fullmatch(name)
    }


def copy_licence(library: Path, folder: Path) -> None:
    # dpkg may know the file under /lib or under /usr/lib.
    pattern = f"*/{library.parent.name}/{library.name}"
    package = run("dpkg-query", "--search", pattern).split(":")[0]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(f"/usr/share/doc/{package}/copyright", folder / package)


def bundle(prefix: Path) -> None:
    folder = prefix / "lib/tensorlife/bundled"
    folder.mkdir()
    libraries: dict[str, Path] = {}
    for program in filter(is_elf, (prefix / "bin").iterdir()):
        libraries |= needed_libraries(program)
        run("patchelf", "--set-rpath", "$ORIGIN/../lib/tensorlife/bundled", program)
    for name, library in libraries.items():
        shutil.copyfile(library, folder / name)
        run("patchelf", "--set-rpath", "$ORIGIN", folder / name)
        copy_licence(library, prefix / "share/doc/tensorlife/bundled")


def pack(tree: Path, wheel: Path, compression: int) -> None:
    with WheelFile(wheel, "w", compression) as archive:
        archive.write_files(str(tree))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    wheel, output = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        (tree,) = Path(scratch).iterdir()
        bundle(tree / f"{tree.name}.data/data")

        draft = Path(scratch, wheel.name)
        pack(tree, draft, zipfile.ZIP_STORED)
        audit = json.loads(
            run(sys.executable, "-m", "auditwheel", "show", "--json", draft)
        )
        tag = audit["overall_tag"]
        if not tag.startswith("manylinux"):
            sys.exit(
                f"error: the wheel is not portable:\n{json.dumps(audit, indent=2)}"
            )

        stem, old_tag = wheel.stem.rsplit("-", 1)
        description = tree / f"{tree.name}.dist-info/WHEEL"
        description.write_text(description.read_text().replace(old_tag, tag))
        result = output / f"{stem}-{tag}.whl"
        pack(tree, result, zipfile.ZIP_DEFLATED)
        print(result)


if __name__ == "__main__":
    main()
