"""How the libraries behave as parts of the platform: their streams, their memory, and their neighbours."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from fixture import PROTOTYPES

PRELUDE = """
import ctypes, struct, sys, time
from session import Session
s = Session()
one, zero = (ctypes.byref(ctypes.c_float(value)) for value in (1, 0))
def floats(*values):
    address = s.create("cudaMalloc", 4 * len(values))
    s.call("cudaMemcpy", address, struct.pack(f"{len(values)}f", *values), 4 * len(values), 1)
    return address
def fresh(count):
    return s.create("cudaMalloc", 4 * count)
def first(address):
    value = ctypes.c_float()
    s.call("cudaMemcpy", ctypes.byref(value), address, 4, 2)
    return value.value
def gemm(n, a, b, c, beta=zero, ld=None):
    return s.call("cublasSgemm_v2", s.blas, 0, 0, n, n, n, one, a, ld or n, b, n, beta, c, n)
def finish():
    return s.call("cudaDeviceSynchronize")
def move_to_new_stream():
    s.call("cublasSetStream_v2", s.blas, s.create("cudaStreamCreateWithFlags", 1))
    s.call("cusolverDnSetStream", s.solver, s.create("cudaStreamCreateWithFlags", 1))
a, c = floats(4, 1, 1, 3), floats(0, 0, 0, 0)
finish()
"""
ILLEGAL_ADDRESS, MISALIGNED_ADDRESS = 700, 716


def run(program, *command):
    """Runs some lines after the prelude, in a process of their own."""
    words = [*command, sys.executable, "-B", "-c", PRELUDE + program]
    return subprocess.run(words, cwd=Path(__file__).parent, capture_output=True, text=True, check=False)


class Platform(unittest.TestCase):
    def assert_prints(self, program, printed, *said):
        result = run(program)
        self.assertEqual((result.returncode, result.stdout.split()), (0, printed.split()), result.stderr)
        for words in said:
            self.assertIn(words, result.stderr)

    def test_a_call_waits_its_turn_and_has_taken_its_factors(self):
        program = """
gate = s.create("cudaMallocHost", 4)
ctypes.c_int.from_address(gate).value = 0
ctypes.CDLL("libcuda.so.1").cuStreamWaitValue32_v2(*map(ctypes.c_int64, (s.stream, gate, 1, 1)))
alpha = ctypes.c_float(2)
print(s.call("cublasSscal_v2", s.blas, 4, ctypes.byref(alpha), a, 1), s.call("cudaStreamQuery", s.stream))
alpha.value = 5
ctypes.c_int.from_address(gate).value = 1
print(first(a))"""
        self.assert_prints(program, "0 600 8.0")

    def test_a_graph_computes_at_each_launch_and_can_be_updated(self):
        program = """
def capture(factor):
    graph = ctypes.c_void_p()
    s.call("cudaStreamBeginCapture", s.stream, 0)
    s.call("cublasSscal_v2", s.blas, 4, ctypes.byref(ctypes.c_float(factor)), a, 1)
    s.call("cudaStreamEndCapture", s.stream, ctypes.byref(graph))
    return graph
executable = s.create("cudaGraphInstantiate", capture(2), 0)
print(first(a))
for _ in range(2):
    s.call("cudaGraphLaunch", executable, s.stream)
print(first(a), s.call("cudaGraphExecUpdate", executable, capture(3), ctypes.create_string_buffer(64)))
s.call("cudaGraphLaunch", executable, s.stream)
print(first(a))"""
        self.assert_prints(program, "4.0 16.0 0 48.0")

    def test_an_operand_that_cannot_be_reached_is_a_sticky_fault(self):
        huge = 's.call("cublasSscal_v2_64", s.blas, 2**62, one, a, 2**62)'
        pivots = 's.call("cusolverDnSgetrs", s.solver, 0, 2, 1, a, 2, floats(9, 9), c, 2, fresh(1))'
        for call, status, words in [
            ("gemm(2, a, a, c, ld=3)", ILLEGAL_ADDRESS, "needs 20 bytes, and its allocation ends after 16"),
            ("gemm(2, a, ctypes.create_string_buffer(16), c)", ILLEGAL_ADDRESS, "`B` at"),
            ("gemm(1, a + 2, a, c)", MISALIGNED_ADDRESS, "not aligned"),
            (huge, ILLEGAL_ADDRESS, "cublasSscal_v2_64 failed"),
            (pivots, ILLEGAL_ADDRESS, "no row from 1 to 2"),
        ]:
            with self.subTest(call):
                self.assert_prints(f"print({call}, finish(), gemm(2, a, a, c))", f"0 {status} 13", words)

    def test_a_missing_function_says_its_name_and_leaves_the_last_error_alone(self):
        program = 'print(s.call("cublasXtCreate"), s.call("cusolverSpCreate"), s.call("cudaGetLastError"))'
        self.assert_prints(program, "15 9 0", "cublasXtCreate is not", "cusolverSpCreate is not")

    def test_every_function_links_and_survives_zeros(self):
        names = [name for name in PROTOTYPES if "Destroy" not in name]
        handles = '0, s.solver if "solver" in name and "Create" not in name else s.blas'
        program = f"""
for name in {names}:
    for handle in ({handles}) if "Create" not in name and "Version" not in name else [0]:
        s.call(name, handle if name.split("_")[0] in USES_HANDLE else 0, *[0] * 30)
print("survived", file=sys.stderr)"""
        uses = {name.split("_")[0] for name in names if "andle" in "".join(PROTOTYPES[name].arguments[:1])}
        self.assertIn("survived", run(f"USES_HANDLE = {uses}{program}").stderr)

    def test_openblas_is_loaded_by_the_first_computation_and_kept_to_itself(self):
        program = """
def is_loaded():
    return "openblas" in open("/proc/self/maps").read()
print(is_loaded(), gemm(2, a, a, c), first(c), is_loaded(), hasattr(ctypes.CDLL(None), "sgemm_"))"""
        self.assert_prints(program, "False 0 17.0 True False")

    def test_a_program_may_exit_while_a_product_runs(self):
        self.assert_prints(
            "big = fresh(6000**2); print(gemm(6000, big, big, fresh(6000**2))); time.sleep(0.1)", "0"
        )

    def test_a_call_into_a_closed_library_is_explained(self):
        library = next(Path(os.environ["TOOLKIT"]).glob("lib*/libcurand.so.10"))
        program = f"""
random, generator = ctypes.CDLL("{library}"), ctypes.c_void_p()
print(bool(random.curandCreateGenerator(ctypes.byref(generator), 100)
           or random.curandGenerateUniform(generator, ctypes.c_int64(a), ctypes.c_int64(4))))"""
        self.assert_prints(program, "True", "called into libcurand.so.10", "Heddle does not provide it yet")


class Check(unittest.TestCase):
    def findings(self, program):
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "found.json")
            result = run(f"{program}\nfinish()", os.environ["HEDDLE"], "check", "--json", report, "--")
            self.assertNotIn("Traceback", result.stderr)
            return json.loads(report.read_text())["findings"]

    def test_correct_uses_are_clean(self):
        program = """
product, copied, lower, info = fresh(4), fresh(4), fresh(4), fresh(1)
gemm(2, a, a, product)  # with a beta of zero, which defines it
gemm(2, product, a, product := fresh(4))
s.call("cublasScopy_v2", s.blas, 4, fresh(4), 1, copied, 1)
s.call("cublasSgemm_v2", s.blas, 0, 0, 2, 2, 2, zero, fresh(4), 2, fresh(4), 2, one, product, 2)
s.call("cublasSsyrk_v2", s.blas, 0, 0, 2, 2, one, a, 2, zero, lower, 2)  # leaves the other triangle undefined
s.call("cusolverDnSpotrf", s.solver, 0, 2, lower, 2, fresh(64), 64, info)
s.call("cublasStrsv_v2", s.blas, 0, 0, 0, 2, lower, 2, product, 1)
finish()
for row in (0, 4):  # rows interleave, but share no element
    move_to_new_stream()
    s.call("cublasSscal_v2", s.blas, 2, one, a + row, 2)"""
        self.assertEqual(self.findings(program), [])

    def test_each_bug_is_one_finding_of_its_kind(self):
        factorize = 's.call("cusolverDnSpotrf", s.solver, 0, 2, each, 2, work, 64, fresh(1))'
        upper = 's.call("cublasSsyrk_v2", s.blas, 1, 0, 2, 2, one, a, 2, zero, half := fresh(4), 2)'
        for program, kind in [
            ("gemm(2, a, a, fresh(4), beta=one)", "uninitialized"),
            (f"{upper}; gemm(2, half, a, c)", "uninitialized"),
            ("gemm(2, a, a, c); move_to_new_stream(); gemm(2, c, a, fresh(4))", "race"),
            (f"work = fresh(64)\nfor each in (a, c): move_to_new_stream(); {factorize}", "race"),
            ("gemm(2, a, a, c, ld=3)", "out-of-bounds"),
            ('s.call("cudaFree", a); gemm(2, a, c, fresh(4))', "use-after-free"),
            ("gemm(2, a, ctypes.create_string_buffer(16), c)", "host-pointer"),
            ("gemm(1, a + 2, a, c)", "misaligned"),
        ]:
            with self.subTest(program):
                self.assertEqual([finding["kind"] for finding in self.findings(program)], [kind])
