// Calls the driver itself, beside the runtime.
#include <cuda.h>
#include <cuda_runtime_api.h>

int main() {
  void *FromRuntime;
  cudaMalloc(&FromRuntime, 1 << 20);
  cuMemFree(reinterpret_cast<CUdeviceptr>(FromRuntime));
  CUdeviceptr Block;
  // CHECK: driver.cpp:[[@LINE+1]]: leak: 2.0 MiB in 1 block on cuda:0
  cuMemAlloc(&Block, 2 << 20);
  // CHECK: tensorlife: 1 finding
}
