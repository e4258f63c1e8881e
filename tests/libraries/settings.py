"""Trials of what handles and descriptors remember. Each yields the numbers and texts that it was given."""

import ctypes
import functools

from numbers_in_memory import pattern


def got(session, name, *arguments, kind=ctypes.c_int):
    value = kind(77)
    return f"{session.call(name, *arguments, ctypes.byref(value))}:{value.value}"


def mode(library, name, values, session):
    suffix = "_v2" if name == "PointerMode" else ""
    handle = session.create("cublasCreate_v2" if library == "cublas" else "cusolverDnCreate")
    getter, setter = (f"{library}{verb}{name}{suffix}" for verb in ("Get", "Set"))
    yield got(session, getter, handle)
    for value in values:
        yield f"{session.call(setter, handle, value)},{got(session, getter, handle)}"
    yield session.call(setter, 0, 0)


def handles(session):
    for library, suffix in (("cublas", "_v2"), ("cusolverDn", "")):
        handle = session.create(f"{library}Create{suffix}")
        yield got(session, f"{library}GetStream{suffix}", handle, kind=ctypes.c_int64)
        yield session.call(f"{library}SetStream{suffix}", handle, 2)
        yield got(session, f"{library}GetStream{suffix}", handle, kind=ctypes.c_int64)
        yield session.call(f"{library}Destroy{suffix}", handle)
    handle = session.create("cublasCreate_v2")
    for offset, size in ((0, 1 << 20), (16, 1 << 20), (0, 0)):
        yield session.call("cublasSetWorkspace_v2", handle, session.device_workspace + offset, size)
    yield session.call("cublasSetWorkspace_v2", handle, 0, 0)


def statuses(session):
    for name in ("cublasGetStatusName", "cublasGetStatusString", "cublasLtGetStatusString"):
        session.function(name).restype = ctypes.c_char_p
        for status in (0, 1, 2, 3, 7, 8, 11, 13, 14, 15, 16):
            yield session.call(name, status).decode()


def versions(session):
    for name in ("cublasGetProperty", "cublasLtGetProperty", "cusolverGetProperty"):
        yield got(session, name, 0)
        yield got(session, name, 9)


def attributes(owner, arguments, numbers, session):
    handle = session.create(f"cublasLt{owner}Create", *arguments)
    getter, setter = (f"cublasLt{owner}{verb}Attribute" for verb in ("Get", "Set"))
    for attribute in numbers:
        size, value = ctypes.c_size_t(), ctypes.c_uint64()
        if status := session.call(getter, handle, attribute, 0, 0, ctypes.byref(size)):
            yield f"{attribute}:no{status}"
            continue
        session.call(getter, handle, attribute, ctypes.byref(value), size.value, ctypes.byref(size))
        yield f"{attribute}:{size.value}:{value.value:x}"
    data = ctypes.create_string_buffer(16)
    for size in (0, 2, 4, 8, 16):
        yield session.call(setter, handle, 1, data, size)
        yield session.call(getter, handle, 1, data, size, 0)
    yield session.call(setter, handle, 1, 0, 4)
    yield session.call(setter, 0, 1, data, 4)
    yield session.call(f"cublasLt{owner}Destroy", handle)
    yield session.call(f"cublasLt{owner}Destroy", 0)


def jacobi(session):
    """Only whether there were sweeps is shown: their number belongs to the algorithm."""
    info = session.create("cusolverDnCreateSyevjInfo")
    yield session.call("cusolverDnXsyevjSetTolerance", info, ctypes.c_double(1e-7))
    yield session.call("cusolverDnXsyevjSetMaxSweeps", info, 15)
    yield session.call("cusolverDnXsyevjSetSortEig", info, 1)
    session.arrays = []
    a, w, status = (session.place(name, "D", pattern("dominant", "D", 1)) for name in ("A", "W", "info"))
    call = session.solver, 0, 0, 4, a, 8, w, session.device_workspace, 1 << 20, status, info
    for name, more in (("cusolverDnDsyevj", ()), ("cusolverDnDsyevjBatched", (1,))):
        yield session.call(name, *call, *more)
        sweeps, residual = ctypes.c_int(), ctypes.c_double(1)
        yield session.call("cusolverDnXsyevjGetSweeps", session.solver, info, ctypes.byref(sweeps))
        yield session.call("cusolverDnXsyevjGetResidual", session.solver, info, ctypes.byref(residual))
        yield f"{0 < sweeps.value <= 15},{0 <= residual.value < 1e-5}"
    yield session.call("cusolverDnDestroySyevjInfo", info)


SEQUENCES = {
    "handles": handles,
    "statuses": statuses,
    "versions": versions,
    "jacobi": jacobi,
    **{
        f"{library}{name}": functools.partial(mode, library, name, values)
        for library, name, values in (
            ("cublas", "PointerMode", (1, 2, -1)),
            ("cublas", "AtomicsMode", (1, 2)),
            ("cublas", "MathMode", (1, 2, 3, 4, 5, 8, 12, 16, 19, 32, -1)),
            ("cublas", "SmCountTarget", (8, 1000, -1)),
            ("cublas", "EmulationStrategy", (2, 3)),
            ("cusolverDn", "DeterministicMode", (2, 0, 3)),
            ("cusolverDn", "MathMode", (2, 0, 3)),
            ("cusolverDn", "EmulationStrategy", (2, 3)),
        )
    },
    **{
        owner: functools.partial(attributes, owner, arguments, numbers)
        for owner, arguments, numbers in (
            ("MatrixLayout", (2, 5, 6, 7), range(10)),
            ("MatmulDesc", (68, 0), [*range(16), *range(17, 38)]),
            ("MatmulPreference", (), range(14)),
            ("MatrixTransformDesc", (0,), range(5)),
        )
    },
}
