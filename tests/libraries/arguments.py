"""Makes a call from a function's prototype. Each parameter has a usual value by its name, which a trial's
settings override."""

import ctypes
import re

from numbers_in_memory import LEADING, REAL_PART, TYPES, pattern
from session import HOST_WORKSPACE, WORKSPACE

UNWRITTEN = 77
USUAL = {
    **{"m": 5, "n": 4, "k": 3, "kl": 1, "ku": 2, "nrhs": 2, "k1": 1, "k2": 3, "il": 2, "iu": 3, "rank": 3},
    **{"batchcount": 2, "batchsize": 2, "group_count": 2, "algo": -1, "vl": 8.5, "vu": 11.0, "p": 1},
    **{"jobu": "A", "jobvt": "A", "jobv": "S", "jobz": 1, "jobvr": 1, "itype": 1, "range": 1001, "niters": 2},
    **{"rows": 5, "cols": 4, "elemsize": 4},
}
SCALARS = {"alpha": 1.5 - 0.5j, "beta": -0.75 + 0.25j, "result": UNWRITTEN, "c": 0.5, "s": 0.75 - 0.25j}
SCALARS |= {"a": 3 + 1j, "b": -4 + 2j, "d1": 2, "d2": 3, "x1": 1.5, "y1": -2, "param": [-1, 2, 3, 0.5, -1]}
GROUPS = {"m": [5, 3], "n": [4, 2], "k": [3, 4], "transa": [0, 1], "transb": [1, 0], "group_size": [1, 2]}
GROUPS |= {"alpha": [2, -1], "beta": [0, 3], **dict.fromkeys(["lda", "ldb", "ldc"], (LEADING, LEADING))}
COMPUTE = {"16F": (64, "H"), "32F": (68, "S"), "64F": (70, "D"), "32I": (72, "I32"), "PEDANTIC": (69, "S")}
COMPUTE |= {"FAST_16F": (74, "S"), "FAST_16BF": (75, "S"), "TF32": (77, "S"), "16BFX9": (78, "S")}
ELEMENTS = {"float": "S", "double": "D", "cuComplex": "C", "cuDoubleComplex": "Z", "__half": "H"}
ELEMENTS |= {"__nv_bfloat16": "B", "int": "I32", "cusolver_int_t": "I32", "cublasOperation_t": "I32"}
ELEMENTS |= {"int64_t": "I64", "size_t": "I64"}
OBJECTS = {
    "cusolverDnParams_t": "cusolverDnCreateParams",
    "syevjInfo_t": "cusolverDnCreateSyevjInfo",
    "gesvdjInfo_t": "cusolverDnCreateGesvdjInfo",
}
DEVICE_WORKSPACES = ("work", "workspace", "d_work", "dworkspace", "bufferondevice")
SIZES = ("lwork", "lwork_bytes", "workspaceinbytesondevice", "workspaceinbytesonhost")
ON_HOST = re.compile(r"h_\w+|meig\w*|iter|hostptr|\w+_array|group_size|" + "|".join(SIZES))
TYPE_PARAMETERS = {"c": "cstype", "s": "cstype", "a": "abtype", "b": "abtype"}


def is_scalar(name):
    return name in SCALARS


class Call:
    def __init__(self, session, prototypes, name, settings):
        self.session, self.prototypes, self.settings = session, prototypes, settings
        self.prototype = prototypes[name]
        self.sizes = {}

    def run(self):
        """Returns words for all that the call did."""
        session, name = self.session, self.prototype.name
        session.arrays = []
        query = self.ask_for_sizes() if f"{name}_bufferSize" in self.prototypes else 0
        arguments = [self.argument(*parameter) for parameter in self.prototype.parameters]
        session.call("cublasSetPointerMode_v2", session.blas, self.settings.get("device", 0))
        session.call("cublasSetMathMode", session.blas, self.settings.get("math", 0))
        session.call("cudaDeviceSynchronize")
        if "capture" in self.settings:
            words = session.captured(lambda: session.call(name, *arguments))
        else:
            words = [str(session.call(name, *arguments))]
        if session.call("cudaDeviceSynchronize"):
            raise ChildProcessError
        if query and words == ["0"]:
            words.append(f"query={query}")
        return words + session.heard() + self.outputs(words[0] == "0")

    def outputs(self, has_succeeded):
        """Only what the libraries define."""
        session = self.session
        unsigned, ignored = (self.settings.get(key, "").split("+") for key in ("unsigned", "ignored"))
        if self.number("jobz") == 0:
            ignored += unsigned
        names = [array.name for array in session.arrays if "info" in array.name.lower()]
        codes = {name: session.values(name)[0] for name in names if name not in ignored}
        codes = {name: code for name, code in codes.items() if code != UNWRITTEN}
        if not has_succeeded or any(code < 0 for code in codes.values()):
            return [f"{name}={code}" for name, code in codes.items()]
        found = next((session.values(a.name)[0] for a in session.arrays if a.name.startswith("meig")), None)
        lengths = {} if found is None else {"W": found, "A": found * self.number("lda")}
        words = session.changes(unsigned, ignored, lengths)
        return [word for word in words if "~" not in word or not any(codes.values())]

    def ask_for_sizes(self):
        """The sizes themselves are the library's business, so only the query's status is returned."""
        query = self.prototypes[f"{self.prototype.name}_bufferSize"]
        status = self.session.call(query.name, *(self.argument(*parameter) for parameter in query.parameters))
        for array in self.session.arrays:
            if array.name.lower() in SIZES:
                self.sizes[array.name.lower()] = 4096 if status else self.session.values(array.name)[0]
        assert all(size * (1 if "bytes" in key else 16) <= WORKSPACE for key, size in self.sizes.items())
        assert self.sizes.get("workspaceinbytesonhost", 0) <= HOST_WORKSPACE
        self.session.arrays = []
        return status

    def argument(self, kind, name):
        key = name.lower()
        if self.settings.get(name) == "null":
            return 0
        if "*" in kind:
            return self.pointer(kind, name)
        if kind in OBJECTS:
            return self.session.create(OBJECTS[kind])
        if key == "handle":
            return self.session.blas if kind == "cublasHandle_t" else self.session.solver
        if kind == "cudaStream_t":
            return self.session.stream
        if kind.startswith("cudaDataType"):
            return TYPES[self.type_named(key)].code
        if kind == "cublasComputeType_t":
            return COMPUTE[self.settings["compute"]][0]
        value = self.number(key)
        if kind in ("float", "double"):
            return getattr(ctypes, f"c_{kind}")(value)
        return ord(value) if isinstance(value, str) else value

    def number(self, key):
        if key in self.settings:
            return self.settings[key]
        for prefix, value in (("ld", LEADING), ("stride", LEADING**2), ("inc", 1)):
            if key.startswith(prefix):
                return value
        return {**USUAL, **self.sizes}.get(key, 0)

    def type_named(self, key):
        """The value of a cudaDataType parameter. Singular values and symmetric eigenvalues are real."""
        main = self.settings.get("type", "S")
        is_real = key in ("datatypew", "datatypes", "datatypesrand")
        return self.settings.get(key, REAL_PART.get(main, main) if is_real else main)

    def element(self, kind, name):
        word = re.sub(r"const|[\s*]", "", kind)
        if word != "void":
            return ELEMENTS[word]
        stem = re.sub(r"_?array$", "", name.lower())
        if name in ("vl", "vu"):
            return self.type_named("datatypew")
        if stem in ("alpha", "beta") and "compute" in self.settings:
            scale = COMPUTE[self.settings["compute"]][1]
            return {"S": "C", "D": "Z"}.get(scale, scale) if self.type_named("ctype") in "CZ" else scale
        names = [parameter.lower() for parameter in self.prototype.arguments]
        wanted = (f"{stem}type", f"datatype{stem}", TYPE_PARAMETERS.get(stem))
        return self.type_named(next((key for key in wanted if key in names), ""))

    def pointer(self, kind, name):
        key, session = name.lower(), self.session
        if key in DEVICE_WORKSPACES:
            return session.device_workspace
        if key == "bufferonhost":
            return ctypes.addressof(session.host_workspace)
        element = self.element(kind, name)
        on_host = bool(ON_HOST.fullmatch(key)) or name in self.settings.get("host", "").split("+")
        if is_scalar(name) and self.prototype.name.startswith("cublas"):
            on_host, values = not self.settings.get("device"), self.settings.get(name, SCALARS[name])
        elif name in ("vl", "vu"):
            on_host, values = True, self.number(name)
        elif key.endswith("_array") or key == "group_size":
            values = self.settings.get(name, GROUPS[key.removesuffix("_array")])
        elif "piv" in key or name == "P":
            values = [2, 4, 3, 4] * 3 if "const" in kind else [UNWRITTEN] * 16
        elif TYPES[element].is_integer and "void" not in kind:
            values = [0] if key in SIZES else [UNWRITTEN] * 4
        else:
            return self.matrices(kind, name, element, on_host)
        data = TYPES[element].pack(values if isinstance(values, list | tuple) else [values])
        return session.place(name, element, data, on_host)

    def matrices(self, kind, name, element, on_host):
        data = pattern(self.settings.get(name, "plain"), element, sum(name.encode()))
        first = self.session.place(name, element, data, on_host) + self.settings.get(f"{name}_offset", 0)
        if kind.count("*") == 1:
            return first
        pointers = [first + index * LEADING**2 * TYPES[element].size for index in (2, 0, 1)]
        return self.session.place(f"{name}[]", "I64", TYPES["I64"].pack(pointers))
