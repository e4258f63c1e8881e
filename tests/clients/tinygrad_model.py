"""Fits a line with tinygrad, whose JIT replays the steps as a CUDA graph."""

import numpy as np
from tinygrad import Device, Tensor, TinyJit

x = np.random.default_rng(1).standard_normal((64, 8)).astype(np.float32)
wanted = np.arange(8, dtype=np.float32)
inputs, targets, weights = Tensor(x), Tensor(x @ wanted), Tensor(np.zeros(8, np.float32))


@TinyJit
def step():
    (gradient,) = (inputs @ weights - targets).square().mean().gradient(weights)
    weights.assign(weights - 0.3 * gradient).realize()


for _ in range(60):
    step()
np.testing.assert_allclose(weights.numpy(), wanted, atol=1e-4)
print(Device.DEFAULT)
