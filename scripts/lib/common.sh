# shellcheck shell=bash
# What the scripts share: installing packages, finding libtorch and building.
# Sourcing this file moves to the repository's root.

# shellcheck disable=SC2034 # The scripts use it.
readonly LLVM=22
readonly VENV=${XDG_CACHE_HOME:-$HOME/.cache}/tensorlife/venv

say() { printf '\n==> %s\n' "$*"; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

is_debian_12() {
  command -v apt-get >/dev/null && grep -qsx VERSION_CODENAME=bookworm /etc/os-release
}

# Installs those of the given Debian packages that are missing.
need_debian() {
  command -v apt-get >/dev/null ||
    die "this script installs Debian packages; docs/development.md shows how to build elsewhere"
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing from Debian: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qy --no-install-recommends "${missing[@]}"
}

# Installs those of the given NAME==VERSION pins that $VENV lacks.
need_pypi() {
  if [[ ! -x $VENV/bin/pip ]]; then
    need_debian python3-venv
    /usr/bin/python3 -m venv "$VENV"
  fi
  local pin installed missing=()
  installed=$("$VENV/bin/pip" freeze --all)
  for pin; do
    grep -qixF "$pin" <<<"$installed" || missing+=("$pin")
  done
  ((${#missing[@]})) || return 0

  say "Installing from PyPI into $VENV: ${missing[*]}"
  "$VENV/bin/pip" install --disable-pip-version-check --progress-bar off "${missing[@]}"
}

# Installs what it takes to build against the given version of LLVM.
need_toolchain() {
  # CMake would compile everything again if ccache came later.
  need_debian g++ cmake ninja-build ccache libdw-dev nlohmann-json3-dev python3-pip \
    libtomlplusplus-dev "llvm-$1-dev" "libclang-$1-dev" "libclang-cpp$1-dev" "${@:2}"
}

need_packaging_tools() {
  need_debian dpkg-dev file patchelf
  need_pypi scikit_build_core==1.2.1 auditwheel==6.8.2 wheel==0.48.0
}

# Usage: configure FOLDER [CMAKE-ARGUMENT...]
configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$1" --log-level=WARNING \
    ${WERROR:+"-DTENSORLIFE_ENABLE_WERROR=$WERROR"} "${@:2}" >/dev/null
}

# Usage: compile FOLDER [CMAKE-BUILD-ARGUMENT...]
compile() { cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

# Usage: build FOLDER [CMAKE-ARGUMENT...]
build() { configure "$@" && compile "$1"; }

# Both folders may be relative to where the user stands.
if [[ -n ${TORCH_DIR:-} ]]; then
  [[ -f $TORCH_DIR/include/torch/csrc/api/include/torch/torch.h ]] ||
    die "TORCH_DIR='$TORCH_DIR' holds no libtorch; set it to the folder with include/ and lib/"
  TORCH_DIR=$(realpath -s "$TORCH_DIR")
fi
[[ -z ${BUILD_DIR:-} ]] || BUILD_DIR=$(realpath -ms "$BUILD_DIR")
cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
: "${BUILD_DIR:=build}"
