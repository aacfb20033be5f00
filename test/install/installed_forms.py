# RUN: %tools_python %s
"""Each installed form works by itself."""

import os
import unittest

from installation import InstallationTest, package


class FormsTest(InstallationTest):
    def test_cmake_install(self) -> None:
        self.assert_works(self.cmake_install())

    def test_debian_package(self) -> None:
        deb = package("tensorlife_*.deb")
        self.execute("dpkg-deb", "--extract", deb, "system")
        self.assert_works(self.root / "system/usr")
        self.shell(
            "/usr/bin/python3 -c 'import tensorlife; tensorlife.step()'",
            PYTHONPATH="system/usr/lib/python3/dist-packages",
        )

        field = self.execute("dpkg-deb", "--field", deb, "Depends")
        llvm = os.environ["LLVM"]
        needed = {
            f"libclang-common-{llvm}-dev",
            f"libclang-cpp{llvm}",
            f"libllvm{llvm}",
        }
        self.assertLessEqual(
            needed | {"libdw1"}, {d.split()[0] for d in field.split(",")}
        )
        self.execute("apt-get", "install", "--simulate", deb)

    def test_wheel(self) -> None:
        prefix = self.pip_install("--no-index", package("tensorlife-*.whl"))
        self.assert_works(prefix)
        for program in ("tensorlife", "tensorlife-clangd"):
            libraries = self.loaded_libraries(prefix / "bin" / program)
            outside = {n for n, path in libraries.items() if prefix not in path.parents}
            self.assertLessEqual(
                outside, {"libc", "libgcc_s", "libm", "libstdc++", "libz"}
            )

        # The note on this error shows whose <stddef.h> was read.
        self.write("clash.cpp", "#include <stddef.h>\ntypedef char size_t;\n")
        headers = f"{prefix}/share/tensorlife/clang"
        self.assertIn(headers, self.shell("tensorlife check clash.cpp --", 2))
        log = self.shell("tensorlife-clangd --check=source/leak.cpp")
        self.assertIn(f"-resource-dir={headers} ", log)


if __name__ == "__main__":
    unittest.main()
