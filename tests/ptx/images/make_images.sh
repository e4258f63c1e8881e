#!/bin/sh
# Makes cubins and fat binaries in the current folder with the toolkit's own tools.
# Usage: make_images.sh CUDA_ROOT STORE_PTX
set -eu
PATH="$1/bin:$PATH"
for target in 75 80 90 90a; do
  sed "s/sm_75/sm_$target/" "$2" >"$target.ptx"
done
ptxas -arch=sm_90 90.ptx -o bare.cubin
ptxas -arch=sm_90 -lineinfo 90.ptx -o lineinfo.cubin

sed s/store/second/ 90.ptx >second.ptx
ptxas -arch=sm_90 -c -lineinfo 90.ptx -o first.o
ptxas -arch=sm_90 -c -lineinfo second.ptx -o second.o
nvlink -arch=sm_90 first.o second.o -o linked.cubin

# Source lines, in each form that a cubin has them: alone, linked, and with the older kind of relocation.
ptxas -arch=sm_90 -lineinfo "${2%/*}/lines.ptx" -o lines.cubin
ptxas -arch=sm_75 -lineinfo "${2%/*}/lines.ptx" -o lines75.cubin
ptxas -arch=sm_90 -c -lineinfo "${2%/*}/lines.ptx" -o lines.o
nvlink -arch=sm_90 first.o lines.o -o lines_linked.cubin

sed s/.visible/.weak/ 90.ptx >weak.ptx
ptxas -arch=sm_90 -c -lineinfo weak.ptx -o weak.o
cp weak.o again.o
nvlink -arch=sm_90 weak.o again.o -o twice.cubin

pack() {
  name=$1 mode=$2
  shift 2
  fatbinary -64 "--create=$name.fatbin" --compress-all "--compress-mode=$mode" "$@"
}
ptx() { echo "--image3=kind=ptx,sm=$1,file=$1.ptx"; }
cubin() { echo "--image3=kind=elf,sm=90,file=$1.cubin"; }
pack plain none "$(cubin bare)" "$(ptx 90)"
pack lz4 speed "$(cubin bare)" "$(ptx 90)"
pack zstd size "$(cubin bare)" "$(ptx 90)"
pack many size "$(ptx 80)" "$(ptx 90a)" "$(ptx 90)"
pack bare size "$(cubin bare)"
pack lineinfo size "$(cubin lineinfo)" "$(ptx 75)"
