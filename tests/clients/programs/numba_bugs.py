"""Tests that pass, of kernels with bugs."""

import numpy as np
from numba import cuda


def test_shift():
    @cuda.jit(lineinfo=True)
    def shift(source, target):
        i = cuda.grid(1)
        target[i] = source[i + 1]  # overrun

    source = cuda.to_device(np.arange(64, dtype=np.float32))  # allocation
    target = cuda.device_array_like(source)
    shift[1, 64](source, target)  # launch
    assert target.copy_to_host()[0] == 1


@cuda.jit
def fill(values):
    values[cuda.grid(1)] = 7


def test_fill():
    values = cuda.managed_array(64, np.int32)
    fill[1, 64](values)  # unawaited
    values[0] = 7  # too early
    cuda.synchronize()
    assert values.sum() == 7 * 64
