#!/usr/bin/env python3
"""Delete each barrier, fence and wait from the PTX of correct kernels, and see every deletion reported.

Usage: delete_barriers.py HEDDLE NVCC
"""

import ctypes
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_name("synchronised.cu")
KERNEL = re.compile(r"^\.visible \.entry (\w+)\(.*?^}$", re.MULTILINE | re.DOTALL)
SYNCHRONISATION = re.compile(r"^\s*(bar\.|barrier\.|membar\.|fence\.|cp\.async\.wait).*$", re.MULTILINE)
DELETIONS = 21


def with_mutants(kernel):
    """The kernel, and a copy for each deletion."""
    text, name = kernel[0], kernel[1]
    mutants = [
        (text[: line.start()] + text[line.end() :]).replace(f" {name}(", f" {name}_without_{index}(")
        for index, line in enumerate(SYNCHRONISATION.finditer(text))
    ]
    return "\n".join([text, *mutants])


def launch_all(ptx):
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        status = getattr(cuda, name)(*arguments)
        assert status == 0, f"{name} returned {status}"

    context, module, kernel, data, flag = (ctypes.c_void_p() for _ in range(5))
    rounds, size = ctypes.c_int(3), ctypes.c_size_t(4 * 128 * 4)
    parameters = (ctypes.c_void_p * 3)(*map(ctypes.addressof, (data, flag, rounds)))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
    for name in KERNEL.findall(ptx):
        for buffer in data, flag:
            call("cuMemAlloc_v2", ctypes.byref(buffer), size)
            call("cuMemsetD8_v2", buffer, 0, size)
        call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        call("cuLaunchKernel", kernel, 4, 1, 1, 128, 1, 1, 0, None, parameters, None)
        call("cuCtxSynchronize")
        for buffer in data, flag:
            call("cuMemFree_v2", buffer)


def main(heddle, nvcc):
    with tempfile.TemporaryDirectory() as folder:
        compiled, report = Path(folder) / "kernels.ptx", Path(folder) / "report.json"
        subprocess.run([nvcc, "-w", "-arch=sm_90", "-lineinfo", "-ptx", SOURCE, "-o", compiled], check=True)
        ptx = KERNEL.sub(with_mutants, compiled.read_text())
        command = [heddle, "check", "--json", report, sys.executable, __file__]
        subprocess.run(command, input=ptx, text=True, check=False)
        verdict = json.loads(report.read_text())
    mutants = {name for name in KERNEL.findall(ptx) if "_without_" in name}
    blamed = {finding.get("kernel", "the host") for finding in verdict["findings"]}
    racing = {finding.get("kernel") for finding in verdict["findings"] if finding["kind"] == "race"}
    print(f"{len(mutants)} deletions; missed: {sorted(mutants - racing)}; falsely blamed: {blamed - mutants}")
    return (
        0 if verdict["exit_status"] == 0 and len(mutants) == DELETIONS and blamed == racing == mutants else 1
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else launch_all(sys.stdin.read()))
