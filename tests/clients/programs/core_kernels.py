"""cuda.core loads a kernel from each kind of code that it makes, and from the cubins in the arguments."""

import sys
from pathlib import Path

import numpy as np
from cuda.core import (
    Device,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    Linker,
    LinkerOptions,
    ObjectCode,
    Program,
    ProgramOptions,
    launch,
)

device = Device()
device.set_current()
arch = f"sm_{device.arch}"
source = Path("square.cu").read_text()


def compiled(target, **options):
    return Program(source, "c++", ProgramOptions(arch=arch, **options)).compile(target)


def linked(code, **options):
    return Linker(code, options=LinkerOptions(arch=arch, **options)).link("cubin")


stream = device.create_stream()
buffer = LegacyPinnedMemoryResource().allocate(64 * 4)
values = np.from_dlpack(buffer).view(np.int32)
codes = [
    compiled("cubin"),
    linked(compiled("cubin", relocatable_device_code=True)),
    linked(compiled("ltoir", link_time_optimization=True), link_time_optimization=True),
    *(ObjectCode.from_cubin(Path(name).read_bytes()) for name in sys.argv[1:]),
]
for code in codes:
    values[:] = np.arange(64)
    launch(stream, LaunchConfig(grid=2, block=32), code.get_kernel("square"), buffer)
    stream.sync()
    np.testing.assert_array_equal(values, np.arange(64) ** 2)
print(len(codes), "right")
