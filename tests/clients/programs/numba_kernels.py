"""Correct Numba kernels, each checked against NumPy."""

import numpy as np
from numba import cuda

TILE = 32


@cuda.jit(lineinfo=True)
def transpose(source, target):
    tile = cuda.shared.array((TILE, TILE), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE
    tile[y, x] = source[top + y, left + x]
    cuda.syncthreads()
    target[left + y, top + x] = tile[x, y]  # bank conflicts


@cuda.jit
def subtract_sum(values, total):
    i = cuda.grid(1)
    cuda.atomic.add(total, 0, values[i])
    cuda.cg.this_grid().sync()
    values[i] -= total[0]


matrix = np.arange(512 * 512, dtype=np.float32).reshape(512, 512)
turned = cuda.device_array_like(matrix)
transpose[(16, 16), (TILE, TILE)](cuda.to_device(matrix), turned)
np.testing.assert_array_equal(turned.copy_to_host(), matrix.T)

numbers = np.arange(256)
shifted = cuda.to_device(numbers)
subtract_sum[4, 64](shifted, cuda.to_device(np.zeros(1, np.int64)))
np.testing.assert_array_equal(shifted.copy_to_host(), numbers - numbers.sum())
print("right on", tuple(cuda.get_current_device().compute_capability))
