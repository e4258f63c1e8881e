"""Programs that were built outside Heddle: what runs, and what `run` and `doctor` say of the rest."""

from fixture import BUILD, KERNEL, NVCC, HeddleTest

FATBIN_START = bytes.fromhex("50ed55ba01001000")


class ProgramTest(HeddleTest):
    def build(self, *flags, source=KERNEL):
        self.write("app.cu", source)
        self.execute(NVCC, "app.cu", "-o", "app", *flags)

    def assert_refused(self, *phrases):
        self.assert_mentions(self.heddle("run", "./app", status=125).stderr, *phrases)
        self.assert_mentions(self.heddle("doctor", "./app", status=1).stdout, *phrases)

    def test_a_program_with_asan_and_an_rpath_to_nvidias_runtime_runs(self):
        rpath = f'--disable-new-dtags,-rpath,"{NVCC.removesuffix("bin/nvcc")}lib64"'
        self.build("-cudart", "shared", "-Xcompiler", "-fsanitize=address", "-Xlinker", rpath)
        self.assertEqual(self.heddle("run", "./app").stdout, "42 750")
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "with space")
        self.assertEqual(self.execute("with space/bin/heddle", "run", "./app").stdout, "42 750")
        self.assertIn("Heddle has all that it uses (kernels: 1,", self.heddle("doctor", "./app").stdout)

    def test_a_program_may_exit_while_a_hot_kernel_is_being_compiled(self):
        source = """#include <unistd.h>
        __global__ void spin(float* x) { while (*x == 0) x[1 + threadIdx.x] = powf(sinf(x[1]), x[2]); }
        int main(int, char** argv) {
          float* x;
          cudaMalloc(&x, 4096);
          cudaMemset(x, 0, 4096);
          spin<<<1, 32>>>(x);
          usleep(1000 * atoi(argv[1]));
        }"""
        self.build("-cudart", "shared", source=source)
        for milliseconds in range(20, 200, 20):
            cache = str(self.folder / f"cache-{milliseconds}")
            result = self.heddle("run", "./app", str(milliseconds), HEDDLE_CACHE_DIR=cache)
            self.assertEqual(result.stderr, "")

    def test_a_static_runtime_gets_the_remedy(self):
        self.build()
        self.assert_refused("linked in statically", "-cudart shared")
        child = self.heddle("run", "--", "sh", "-c", "./app; exit $?", status=1)
        self.assert_mentions(child.stderr, "statically", "-cudart shared")

    def test_a_static_runtime_that_the_program_does_not_call_is_harmless(self):
        self.build("-lcuda", f"-L{BUILD}/lib", source="#include <cuda.h>\nint main() { return cuInit(0); }")
        self.assertEqual(self.heddle("run", "./app").stderr, "")

    def test_a_static_runtime_in_a_python_package_names_the_package(self):
        table = r'"\x6B\xD5\xFB\x6C\x5B\xF4\xE7\x4A\x89\x87\xD9\x39\x12\xFD\x9D\xF9"'
        body = f"void* table; return cuGetExportTable(&table, {table});"
        source = self.write("site-packages/warp/warp.c", f"int cuGetExportTable(); int start() {{ {body} }}")
        library = source.with_suffix(".so")
        self.execute("gcc", "-std=c17", "-shared", "-fPIC", source, "-o", library)
        script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).start())"
        result = self.heddle("run", "python3", "-c", script, library)
        self.assertEqual(result.stdout, "801\n")
        self.assert_mentions(result.stderr, "heddle: NVIDIA Warp has", "statically", "warp/warp.so")

    def test_no_ptx_gets_the_remedy(self):
        self.build("-cudart", "shared", "-gencode", "arch=compute_90,code=sm_90")
        self.assert_refused("app holds only machine code", "-arch=sm_90")
        child = self.heddle("run", "--", "sh", "-c", "./app; exit $?", status=1)
        self.assert_mentions(child.stderr, "only machine code", "-arch=sm_90")

    def test_damage_is_named(self):
        self.build("-cudart", "shared")
        program = self.folder / "app"
        whole = program.read_bytes()
        program.write_bytes(whole.replace(FATBIN_START, FATBIN_START[:4] + b"\x09\0\x10\0"))
        self.assert_refused("app: truncated or malformed fat binary", "Build or copy the file again")
        program.write_bytes(whole[: len(whole) // 2])
        self.assert_refused("app: truncated or malformed ELF file")

    def test_doctor_lists_all_that_is_missing_in_a_program_and_its_libraries(self):
        self.write("fft.c", "int cufftPlan1d(void) { return 0; }")
        self.execute("gcc", "-shared", "fft.c", "-o", "libcufft.so.12", "-Wl,-soname,libcufft.so.12")
        library = """extern "C" int cufftPlan1d();
            __global__ void blackwell() { asm volatile("tcgen05.fence::before_thread_sync;"); }
            int use() { return cufftPlan1d() + cudaGraphicsUnregisterResource(nullptr); }
        """
        self.write("use.cu", library)
        shared = ["-cudart", "shared", "-lineinfo", "-L.", "-Xlinker", "-rpath,."]
        blackwell = "-gencode=arch=compute_100a,code=[sm_100a,compute_100a]"
        self.execute(
            NVCC,
            *shared,
            blackwell,
            "-shared",
            "-rdc=true",
            "-Xcompiler=-fPIC",
            "use.cu",
            "-l:libcufft.so.12",
            "-o",
            "libuse.so",
        )
        self.build(*shared, "-luse", source="int use(); int main() { return use(); }")
        report = self.heddle("doctor", "./app", status=1).stdout
        self.assert_mentions(
            report,
            "libuse.so links libcufft.so.12, which works only on a real GPU",
            "libuse.so calls cudaGraphicsUnregisterResource, which is not implemented",
            "`tcgen05.fence::before_thread_sync`",
            "use.cu:2",
        )
        self.assertEqual(report.count("PROBLEM"), 3, report)

        (self.folder / "libuse.so").unlink()
        self.assertIn("cannot find libuse.so", self.heddle("doctor", "./app", status=1).stdout)
