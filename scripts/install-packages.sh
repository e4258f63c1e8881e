#!/bin/sh
# Installs whichever of a group's Debian or Ubuntu packages are missing.
# Usage: install-packages.sh build|test|lint|bench
set -eu

case "${1:-}" in
build)
  packages="ccache clang-19 cmake g++ libclang-rt-19-dev libcli11-dev libfmt-dev libgmock-dev libgtest-dev
            liblz4-dev libopenblas64-pthread-dev
            libtomlplusplus-dev libzstd-dev lld-19 llvm-19-dev make ninja-build
            nlohmann-json3-dev python3 python3-dev python3-venv zlib1g-dev"
  ;;
test)
  packages="gcc-12 gcc-12-offload-nvptx ocl-icd-opencl-dev"
  # Not every release has it, and its tests are then skipped.
  if apt-cache show clang-22 >/dev/null 2>&1; then packages="$packages clang-22 clang-tools-22"; fi
  ;;
lint) packages="clang-format-19 clang-tidy-19 git" ;;
bench) packages="libopenblas-dev ocl-icd-opencl-dev" ;;
*)
  echo "Usage: $0 build|test|lint|bench" >&2
  exit 2
  ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "There is no apt here, so make sure that you have the equivalents of:" $packages >&2
  exit 0
fi

missing=""
for package in $packages; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=""
if [ "$(id -u)" != 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
  fi
  as_root=sudo
fi
echo "Installing:$missing"
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
