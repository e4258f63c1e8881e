"""All that Triton needs of a tensor, without PyTorch. docs/compatibility.md shows the same."""

import ctypes

import numpy as np
import triton

cuda = ctypes.CDLL("libcuda.so.1")
triton.runtime.driver.active.get_current_stream(0)  # makes the GPU's context current


class Array:
    def __init__(self, host):
        self.dtype, self.shape, self.size = host.dtype, host.shape, ctypes.c_size_t(host.nbytes)
        self.address = ctypes.c_void_p()
        assert cuda.cuMemAlloc_v2(ctypes.byref(self.address), self.size) == 0
        assert cuda.cuMemcpyHtoD_v2(self.address, host.tobytes(), self.size) == 0

    def data_ptr(self):
        return self.address.value

    def numpy(self):
        host = np.empty(self.shape, self.dtype)
        assert cuda.cuMemcpyDtoH_v2(host.ctypes, self.address, self.size) == 0
        return host

    def __del__(self):
        cuda.cuMemFree_v2(self.address)
