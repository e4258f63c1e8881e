#!/bin/sh
# Puts nvcc, NVRTC and the CUDA headers in .toolkit/, from NVIDIA's own PyPI packages. NVIDIA's
# licence, in .toolkit/licenses, applies to them.
set -eu
cd "$(dirname "$0")/.."

# Only a finished toolkit gets the final name, so an interrupted download is never taken for one.
work=.toolkit.partial
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
"$work/venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
  --target "$work/packages" -r scripts/toolkit-requirements.txt

toolkit="$work/packages/nvidia/cu13"
mkdir "$toolkit/licenses"
mv "$work"/packages/*.dist-info "$toolkit/licenses"

# Of cuBLAS and cuSOLVER only the headers are of use: programs link with Heddle's.
rm -f "$toolkit"/lib/libcublas* "$toolkit"/lib/libcusolver* "$toolkit"/lib/libnvblas*

# A wheel cannot hold the links that nvcc and the linker expect.
ln -s lib "$toolkit/lib64"
for library in "$toolkit"/lib/*.so.*; do
  name=${library##*/}
  ln -sf "$name" "$toolkit/lib/${name%%.so.*}.so"
done
rm -rf .toolkit
mv "$toolkit" .toolkit
