"""Triton kernels, each compared with NumPy. Usage: triton_kernels.py NAME..."""

import sys

import numpy as np
import triton
import triton.language as tl
from triton_arrays import Array

random = np.random.default_rng(1)


def normal(*shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


def softmax_of(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@triton.jit
def add_kernel(x, y, sums, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.load(x + at, at < n) + tl.load(y + at, at < n)  # reads
    tl.store(sums + at, total, at < n)  # writes


def add(extra=0):
    x, y = normal(1000), normal(1000)
    sums = Array(np.zeros_like(x))
    add_kernel[(4,)](Array(x), Array(y), sums, 1000 + extra, 256)
    np.testing.assert_array_equal(sums.numpy(), x + y)


def overrun():
    add(extra=1)


@triton.jit
def softmax_kernel(x, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + columns
    row = tl.load(x + at, columns < width, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), columns < width)


def softmax():
    x = normal(5, 300)
    y = Array(np.zeros_like(x))
    softmax_kernel[(5,)](Array(x), y, 300, 512)
    np.testing.assert_allclose(y.numpy(), softmax_of(x), rtol=1e-5)


@triton.jit
def matmul_kernel(a, b, c, n, depth, TILE: tl.constexpr):
    tile = tl.arange(0, TILE)
    rows, columns = tl.program_id(0) * TILE + tile[:, None], tl.program_id(1) * TILE + tile[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, depth, TILE):
        left = tl.load(a + rows * depth + k + tile[None, :], rows < n, 0)
        right = tl.load(b + (k + tile[:, None]) * n + columns, columns < n, 0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, (rows < n) & (columns < n))


def matmul():
    # Small integers, whose products add up exactly.
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in [(112, 256), (256, 112)])
    c = Array(np.zeros((112, 112), np.float32))
    matmul_kernel[(2, 2)](Array(a), Array(b), c, 112, 256, 64)
    np.testing.assert_array_equal(c.numpy(), a.astype(np.float32) @ b.astype(np.float32))


@triton.jit
def attention_kernel(q, k, v, out, TILE: tl.constexpr):
    tile = tl.arange(0, TILE)
    within = tile[:, None] * TILE + tile[None, :]
    first = tl.program_id(0) * TILE
    queries = tl.load(q + first * TILE + within)
    peak, mass = tl.full((TILE,), -float("inf"), tl.float32), tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, first + TILE, TILE):
        scores = tl.dot(queries, tl.trans(tl.load(k + start * TILE + within))) * TILE**-0.5
        scores = tl.where(first + tile[:, None] >= start + tile[None, :], scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        peak, mass = new_peak, mass * decay + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), tl.load(v + start * TILE + within), total * decay[:, None])
    tl.store(out + first * TILE + within, total / mass[:, None])


def attention():
    q, k, v = (normal(192, 64, dtype=np.float16) for _ in range(3))
    out = Array(np.zeros(q.shape, np.float32))
    attention_kernel[(3,)](Array(q), Array(k), Array(v), out, 64)
    scores = np.where(np.tri(192), q.astype(float) @ k.T / 8, -np.inf)
    # The weights are rounded to half precision.
    np.testing.assert_allclose(out.numpy(), softmax_of(scores) @ v, atol=2**-11 * abs(v).max())


for name in sys.argv[1:]:
    globals()[name]()
    print(name)
