# shellcheck shell=bash
# Looks for what the quickstart needs on a system whose packages we do not know.

# Prints the llvm-config of the first supported LLVM that has Clang's files too.
find_llvm_config() {
  local program version
  for program in ${LLVM_CONFIG:-"llvm-config-$LLVM" llvm-config llvm-config-19}; do
    version=$("$program" --version 2>/dev/null) || continue
    if ((${version%%.*} >= 19)) && [[ -f $("$program" --libdir)/libclangTidy.a ]]; then
      echo "$program"
      return
    fi
  done
  return 1
}

has_header() { "${CXX:-c++}" -std=c++17 -E -x c++ - <<<"#include <$1>"; }

# Usage: require WHAT COMMAND...
require() { "${@:2}" &>/dev/null || printf '  %s\n' "$1"; }

list_missing() {
  require "a C++17 compiler (g++)" "${CXX:-c++}" --version
  require "CMake 3.20 or later (cmake)" cmake --version
  require "Ninja (ninja-build)" ninja --version
  require "Python 3 with pip (python3-pip)" python3 -m pip --version
  require "the headers of elfutils (libdw-dev)" has_header elfutils/libdw.h
  require "nlohmann/json (nlohmann-json3-dev)" has_header nlohmann/json.hpp
  require "toml++ (libtomlplusplus-dev)" has_header toml++/toml.h
  require "LLVM 19 or $LLVM with the libraries of Clang and clang-tidy (llvm-$LLVM-dev, libclang-$LLVM-dev,
    libclang-cpp$LLVM-dev); set LLVM_CONFIG if its llvm-config is not on PATH" find_llvm_config
  require "libtorch (libtorch-dev); or set TORCH_DIR to the folder with its include/ and lib/,
    such as that of Python's torch package" \
    test -f "${TORCH_DIR:-/usr}/include/torch/csrc/api/include/torch/torch.h"
}

# Names all that is missing at once, so that one round of installing is enough.
verify_toolchain() {
  local missing
  missing=$(list_missing)
  [[ -z $missing ]] || die "this script installs packages only on Debian 12. Install the \
following (Debian's names are in brackets), and run it again:
$missing"
}
