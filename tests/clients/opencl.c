// Sums squares on an OpenCL GPU, with local memory, a barrier and an atomic. Prints the device and the sum.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char* source =
    "kernel void sum_squares(global int* sum) {"
    "  local int squares[64];"
    "  squares[get_local_id(0)] = get_global_id(0) * get_global_id(0);"
    "  barrier(CLK_LOCAL_MEM_FENCE);"
    "  atomic_add(sum, squares[63 - get_local_id(0)]);"
    "}";

static void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL status %d\n", status);
  exit(1);
}

// A handle that could not be made is null, which the next call refuses.
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  char name[256];
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "sum_squares", NULL);

  int sum = 0;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sum, &sum, NULL);
  const size_t items = 1024, group = 64;
  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL));
  printf("%s: %d\n", name, sum);
  check(clReleaseMemObject(buffer));
}
