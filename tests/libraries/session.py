"""The CUDA libraries through ctypes, with the memory that one trial's arguments point to."""

import ctypes
import os
import re
import tempfile
from dataclasses import dataclass

from numbers_in_memory import LENGTH, TYPES, digest

SLOT = LENGTH * 16
SLOTS = 20
WORKSPACE = 256 << 20
HOST_WORKSPACE = 16 << 20
SONAMES = {
    "cublasLt": "libcublasLt.so.13",
    "cublas": "libcublas.so.13",
    "cusolver": "libcusolver.so.12",
    "cuda": "libcudart.so.13",
}
TO_DEVICE, TO_HOST = 1, 2


@dataclass
class Array:
    name: str
    kind: str
    before: bytes
    address: int
    on_host: bool


class Session:
    def __init__(self):
        self.libraries = {prefix: ctypes.CDLL(soname) for prefix, soname in SONAMES.items()}
        self.device = self.create("cudaMalloc", SLOT * SLOTS)
        self.host = ctypes.create_string_buffer(SLOT * SLOTS)
        self.device_workspace = self.create("cudaMalloc", WORKSPACE)
        self.host_workspace = ctypes.create_string_buffer(HOST_WORKSPACE)
        self.stream = self.create("cudaStreamCreate")
        self.arrays = []
        self.open_handles()
        self.printed = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.libc = ctypes.CDLL(None)

    def open_handles(self):
        self.blas = self.create("cublasCreate_v2")
        self.solver = self.create("cusolverDnCreate")
        self.call("cublasSetStream_v2", self.blas, self.stream)
        self.call("cusolverDnSetStream", self.solver, self.stream)

    def function(self, name):
        return getattr(next(lib for prefix, lib in self.libraries.items() if name.startswith(prefix)), name)

    def call(self, name, *arguments):
        return self.function(name)(*(ctypes.c_int64(a) if isinstance(a, int) else a for a in arguments))

    def create(self, name, *arguments):
        """Calls a function whose first parameter receives a handle."""
        handle = ctypes.c_void_p()
        status = self.call(name, ctypes.byref(handle), *arguments)
        assert status == 0, f"{name} gave {status}"
        return handle.value

    def place(self, name, kind, data, on_host=False):
        """Puts an array in memory, and returns its address."""
        address = (ctypes.addressof(self.host) if on_host else self.device) + SLOT * len(self.arrays)
        assert len(self.arrays) < SLOTS
        if on_host:
            ctypes.memmove(address, data, len(data))
        else:
            self.call("cudaMemcpy", address, data, len(data), TO_DEVICE)
        self.arrays.append(Array(name, kind, data, address, on_host))
        return address

    def read(self, array):
        if array.on_host:
            return ctypes.string_at(array.address, len(array.before))
        data = ctypes.create_string_buffer(len(array.before))
        self.call("cudaMemcpy", data, array.address, len(data), TO_HOST)
        return data.raw

    def values(self, name):
        array = next(array for array in self.arrays if array.name == name)
        return TYPES[array.kind].unpack(self.read(array))

    def changes(self, unsigned=(), ignored=(), lengths=None):
        """Words for the arrays that changed: integers in full, and a digest of any other."""
        words = []
        for array in self.arrays:
            data = self.read(array)
            if data == array.before or array.name in ignored:
                continue
            length = (lengths or {}).get(array.name)
            before, after = (TYPES[array.kind].unpack(each)[:length] for each in (array.before, data))
            if not after:
                continue
            if TYPES[array.kind].is_integer and len(after) < LENGTH:
                end = max(i for i, value in enumerate(after) if value != before[i]) + 1
                words.append(f"{array.name}={','.join(map(str, after[:end]))}")
            else:
                words.append(f"{array.name}~{digest(before, after, array.name in unsigned):.6g}")
        return words

    def listen(self):
        """Takes over standard output, where cuBLAS complains of arguments."""
        os.dup2(self.printed.fileno(), 1)

    def heard(self):
        self.libc.fflush(None)
        self.printed.seek(0)
        text = self.printed.read().decode()
        self.printed.seek(0)
        self.printed.truncate()
        complaint = r" \*\* On entry to (.*) parameter number (-?\d+) had an illegal value\n"
        return re.sub(complaint, lambda found: f"{found[1].replace(' ', '_')}#{found[2]} ", text).split()

    def captured(self, action):
        """Captures what `action` submits and launches the graph. Returns words for the statuses."""
        graph = ctypes.c_void_p()
        self.call("cudaStreamBeginCapture", self.stream, 0)
        status = action()
        if self.call("cudaStreamEndCapture", self.stream, ctypes.byref(graph)) or status:
            self.call("cudaGetLastError")
            self.open_handles()
            # cuSOLVER's own runtime keeps the error, and its next launch of a kernel would return that.
            self.call("cusolverDnSpotrs", self.solver, 0, -1, 0, 0, 1, 0, 1, self.device_workspace)
            return [str(status), "spoiled"]
        executable = self.create("cudaGraphInstantiate", graph, 0)
        self.call("cudaGraphLaunch", executable, self.stream)
        return ["0"]
