"""NVML, through NVIDIA's bindings. test_nvml.py runs it on two T4s of 4 GiB, with only the second visible."""

import ctypes
import os
import unittest

import pynvml as nvml

cuda = ctypes.CDLL("libcuda.so.1")
library = ctypes.CDLL("libnvidia-ml.so.1")


class Queries(unittest.TestCase):
    def setUp(self):
        nvml.nvmlInit()
        self.addCleanup(nvml.nvmlShutdown)
        self.gpu = nvml.nvmlDeviceGetHandleByIndex(1)

    def test_a_child_can_still_use_cuda(self):
        self.assertEqual(nvml.nvmlDeviceGetMemoryInfo(self.gpu).free, 4 << 30)
        if (child := os.fork()) == 0:
            os._exit(cuda.cuInit(0))
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_bad_calls(self):
        self.assertRaises(nvml.NVMLError_InvalidArgument, nvml.nvmlDeviceGetHandleByIndex, 2)
        self.assertRaises(nvml.NVMLError_InvalidArgument, nvml.nvmlDeviceGetName, ctypes.c_void_p(8))
        self.assertRaises(nvml.NVMLError_NotFound, nvml.nvmlDeviceGetHandleByUUID, "GPU-0")
        self.assertRaises(nvml.NVMLError_NotFound, nvml.nvmlDeviceGetHandleByPciBusId, "1:02:00.0")
        self.assertRaises(nvml.NVMLError_NotSupported, nvml.nvmlDeviceGetPowerUsage, self.gpu)
        self.assertRaises(nvml.NVMLError_FunctionNotFound, nvml.nvmlDeviceSetComputeMode, self.gpu, 0)
        self.assertRaises(nvml.NVMLError_ArgumentVersionMismatch, nvml.nvmlDeviceGetMemoryInfo, self.gpu, 1)
        text = ctypes.create_string_buffer(9)
        statuses = [library.nvmlDeviceGetName(self.gpu, *call) for call in [(None, 9), (text, 8), (text, 9)]]
        self.assertEqual(statuses, [nvml.NVML_ERROR_INVALID_ARGUMENT, nvml.NVML_ERROR_INSUFFICIENT_SIZE, 0])
        nvml.nvmlShutdown()
        self.assertRaises(nvml.NVMLError_Uninitialized, nvml.nvmlDeviceGetCount)
        nvml.nvmlInit()

    def test_the_machine(self):
        self.assertEqual(nvml.nvmlDeviceGetCount(), 2)
        self.assertEqual(nvml.nvmlDeviceGetName(self.gpu), "Tesla T4")
        self.assertEqual(nvml.nvmlDeviceGetCudaComputeCapability(self.gpu), (7, 5))
        self.assertEqual(nvml.nvmlDeviceGetArchitecture(self.gpu), nvml.NVML_DEVICE_ARCH_TURING)
        self.assertEqual(nvml.nvmlSystemGetCudaDriverVersion_v2() // 1000, 13)
        pci = nvml.nvmlDeviceGetPciInfo(self.gpu)
        self.assertEqual((pci.bus, pci.pciDeviceId, pci.busId), (2, 0x1EB810DE, "00000000:02:00.0"))

    def test_with_the_driver(self):
        text, context, address = ctypes.create_string_buffer(16), ctypes.c_void_p(), ctypes.c_void_p()
        self.assertEqual(cuda.cuInit(0) or cuda.cuDeviceGetPCIBusId(text, 16, 0), 0)
        self.assertEqual(nvml.nvmlDeviceGetIndex(nvml.nvmlDeviceGetHandleByPciBusId(text.value)), 1)
        self.assertEqual(cuda.cuDeviceGetUuid_v2(text, 0), 0)
        self.assertEqual(nvml.nvmlDeviceGetUUID(self.gpu).replace("-", ""), "GPU" + text.raw.hex())

        self.assertEqual(nvml.nvmlDeviceGetComputeRunningProcesses(self.gpu), [])
        cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        cuda.cuCtxSetCurrent(context)
        self.assertEqual(cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(1 << 30)), 0)
        memory = nvml.nvmlDeviceGetMemoryInfo(self.gpu, nvml.nvmlMemory_v2)
        free = ctypes.c_size_t()
        self.assertEqual(cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(ctypes.c_size_t())), 0)
        self.assertEqual((memory.total, memory.free, memory.used >> 30), (4 << 30, free.value, 1))
        (process,) = nvml.nvmlDeviceGetComputeRunningProcesses(self.gpu)
        self.assertEqual((process.pid, process.usedGpuMemory), (os.getpid(), memory.used))
        self.assertEqual(nvml.nvmlDeviceGetMemoryInfo(nvml.nvmlDeviceGetHandleByIndex(0)).used, 0)


unittest.main()
