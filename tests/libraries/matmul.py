"""The trials of cuBLASLt, whose calls are described by objects. Settings are as in calls.py."""

import ctypes

from arguments import COMPUTE
from numbers_in_memory import TYPES, pattern

FP8 = "type=E4 ctype=B transa=1"
INT8 = "type=I8 ctype=I32 compute=32I"
MATMUL = {
    "cublasLtMatmul": [
        "type=S|C transa=0|1|2 transb=0|1|2",
        "type=H|B|S|I8 ctype=H|B|S|I8|I32 compute=16F|32F|32I transa=1",
        "type=S|D|C|Z compute=32F|64F",
        "type=S|H compute=TF32|PEDANTIC|FAST_16F|FAST_16BF",
        "A=fine B=fine compute=32F|TF32",
        "type=H compute=16F|32F scale=H|S|D",
        "type=I8 ctype=I8|I32 compute=32I scale=S transa=0|1 epilogue=1|2|4|6",
        f"{INT8} transa=0|1 transb=0|1",
        f"{INT8} transa=1 epilogue=2|4",
        "type=H ctype=H|S dtype=H|S",
        "atype=E4|E5 btype=E4|E5 ctype=B|H|S transa=1",
        f"{FP8} dtype=E4|E5 scales=0|1",
        f"{FP8} scales=1 epilogue=1|4|6|36",
        f"{FP8} dtype=E4 scales=1 amax=1",
        f"{FP8} ctype=S epilogue=4",
        f"{FP8} transa=0|1 transb=0|1",
        f"{FP8} m=8|12 k=8|16",
        "scales=1",
        "amax=1",
        "aorder=0|1 border=0|1 corder=0|1 transa=0|1",
        "corder=0|1 dorder=0|1",
        "aorder=1 border=1 corder=1 epilogue=2|4|6",
        "aorder=1 epilogue=4",
        "type=S|H|B epilogue=2|4|6|32|36|130|134|160|164|136|152|192|208|256|512",
        "type=H epilogue=256|512 transa=0|1 transb=0|1",
        "type=D compute=64F epilogue=2|4|6|32",
        "type=C epilogue=2|4",
        "type=H ctype=H|S epilogue=4 biastype=H|S",
        "epilogue=4 bias=null",
        "epilogue=130|160 aux=null",
        "epilogue=130|160 auxld=12|64",
        "batch=2 epilogue=1|4|160",
        "batch=2 abatch=1|3",
        "batch=2 pointers=1",
        "mode=1|2|3|4",
        "beta=0 C=nan|null",
        "inplace=1",
        "transc=1",
        "fill=0",
        "m=5 n=3 k=7 type=S|H",
        "k=0",
        "arows=15",
        "brows=8",
        "crows=8",
        "lda=8",
        "algorithm=null",
        "algorithm=null epilogue=6",
        "algorithm=null arows=15",
        "capture=1",
        "A=null",
        "C=null",
    ],
    "cublasLtMatrixTransform": [
        "transa=0|1 transb=0|1 corder=0|1",
        "aorder=1 border=0|1",
        "type=S|H|I8 ctype=S|H|I8|I32",
        "type=D scale=D",
        "type=C scale=C transa=0|2",
        "beta=0 B=null",
        "batch=2",
        "mode=1",
        "arows=15",
    ],
}
LEADING, STRIDE = 16, 256


class Described:
    def __init__(self, session, settings):
        self.session, self.settings = session, settings
        self.get = settings.get
        self.statuses = []
        self.m, self.n, self.k = self.get("m", 16), self.get("n", 8), self.get("k", 16)
        self.types = {side: self.get(f"{side}type", self.get("type", "S")) for side in "abc"}
        self.types["d"] = self.get("dtype", self.types["c"])
        session.arrays = []

    def set(self, owner, handle, attribute, kind, value):
        data = TYPES[kind].pack([value])
        if status := self.session.call(f"cublasLt{owner}SetAttribute", handle, attribute, data, len(data)):
            self.statuses.append(f"{owner}{attribute}={status}")

    def array(self, name, kind):
        if self.get(name) == "null":
            return 0
        return self.session.place(name, kind, pattern(self.get(name, "plain"), kind, sum(name.encode())))

    def matrix(self, side):
        first = self.array(side.upper(), self.types[side])
        if not self.get("pointers"):
            return first
        pointers = [first + STRIDE * TYPES[self.types[side]].size, first]
        return self.session.place(f"{side}[]", "I64", TYPES["I64"].pack(pointers))

    def layout(self, side, rows, columns):
        if side in "ab" and self.get(f"trans{side}"):
            rows, columns = columns, rows
        shape = self.get(f"{side}rows", rows), columns, self.get(f"ld{side}", LEADING)
        layout = self.session.create("cublasLtMatrixLayoutCreate", TYPES[self.types[side]].code, *shape)
        order = self.get(f"{side}order", self.get("corder", 0) if side == "d" else 0)
        self.set("MatrixLayout", layout, 1, "I32", order)
        self.set("MatrixLayout", layout, 5, "I32", self.get(f"{side}batch", self.get("batch", 1)))
        self.set("MatrixLayout", layout, 6, "I64", STRIDE)
        self.set("MatrixLayout", layout, 8, "I32", self.get("pointers", 0))
        return layout

    def factor(self, name, kind, usual):
        mode = self.get("mode", 0)
        if self.get(name) == "null":
            return 0
        if mode == 2 or (mode > 2 and name == "alpha"):
            return self.array(f"{name}s", kind)
        return self.session.place(name, kind, TYPES[kind].pack([self.get(name, usual)]), on_host=mode != 1)

    def operation(self, scale):
        compute = COMPUTE[self.get("compute", "32F")][0]
        operation = self.session.create("cublasLtMatmulDescCreate", compute, TYPES[scale].code)
        numbers = {2: "mode", 3: "transa", 4: "transb", 5: "transc", 6: "fill", 7: "epilogue"}
        chosen = [(key, "I32", self.get(name)) for key, name in numbers.items() if name in self.settings]
        epilogue = self.get("epilogue", 1)
        if epilogue & (4 | 16 | 256 | 512):
            usual = {"I8": "S", "E4": "B", "E5": "B"}.get(self.types["a"], self.types["d"])
            chosen += [(8, "I64", self.array("bias", self.get("biastype", usual))), (10, "I64", LEADING)]
        if "biastype" in self.settings:
            chosen.append((26, "I32", TYPES[self.get("biastype")].code))
        if epilogue & 128:
            is_mask = epilogue & (2 | 8)
            chosen.append((11, "I64", self.array("aux", "I8" if is_mask else self.types["d"])))
            chosen += [(12, "I64", self.get("auxld", 128 if is_mask else LEADING)), (13, "I64", STRIDE)]
        if self.get("scales"):
            scaled = (17, 18, 20) if self.types["d"] in ("E4", "E5") else (17, 18)
            chosen += [(key, "I64", self.array(f"scale{key}", "S")) for key in scaled]
        if self.get("amax"):
            chosen.append((21, "I64", self.array("amax", "S")))
        for attribute in chosen:
            self.set("MatmulDesc", operation, *attribute)
        return operation

    def matmul(self, handle):
        session = self.session
        scale = COMPUTE[self.get("compute", "32F")][1]
        is_complex = self.types["c"] in "CZ"
        scale = self.get("scale", {"S": "C", "D": "Z"}.get(scale, scale) if is_complex else scale)
        operation = self.operation(scale)
        shapes = (self.m, self.k), (self.k, self.n), (self.m, self.n), (self.m, self.n)
        layouts = [self.layout(side, *shape) for side, shape in zip("abcd", shapes, strict=True)]
        a, b, c, d = zip(map(self.matrix, "abcd"), layouts, strict=True)
        algorithm, count = ctypes.create_string_buffer(96), ctypes.c_int(-1)
        if self.get("algorithm") == "null":
            algorithm = 0
        else:
            preference = session.create("cublasLtMatmulPreferenceCreate")
            self.set("MatmulPreference", preference, 1, "I64", 32 << 20)
            query = handle, operation, *layouts, preference, 1, algorithm, ctypes.byref(count)
            status = session.call("cublasLtMatmulAlgoGetHeuristic", *query)
            self.statuses.append(f"heuristic={status},{count.value}")
            algorithm = algorithm if count.value == 1 and status == 0 else 0
        alpha, beta = self.factor("alpha", scale, 2 - 1j), self.factor("beta", scale, -1 + 1j)
        rest = algorithm, session.device_workspace, 32 << 20, session.stream
        return handle, operation, alpha, *a, *b, beta, *c, *(c if self.get("inplace") else d), *rest

    def transform(self, handle):
        scale = self.get("scale", "S")
        operation = self.session.create("cublasLtMatrixTransformDescCreate", TYPES[scale].code)
        for attribute, name in enumerate(("mode", "transa", "transb"), 1):
            self.set("MatrixTransformDesc", operation, attribute, "I32", self.get(name, 0))
        a, b, c = ((self.matrix(side), self.layout(side, self.m, self.n)) for side in "abc")
        alpha, beta = self.factor("alpha", scale, 2 - 1j), self.factor("beta", scale, -1 + 1j)
        return handle, operation, alpha, *a, beta, *(b if b[0] else (0, 0)), *c, self.session.stream

    def run(self, name):
        session = self.session
        handle = session.create("cublasLtCreate")
        arguments = self.matmul(handle) if name == "cublasLtMatmul" else self.transform(handle)
        session.call("cudaDeviceSynchronize")
        if self.get("capture"):
            words = session.captured(lambda: session.call(name, *arguments))
        else:
            words = [str(session.call(name, *arguments))]
        if session.call("cudaDeviceSynchronize"):
            raise ChildProcessError
        session.call("cublasLtDestroy", handle)
        return self.statuses + words + session.heard() + session.changes()
