// Allocators whose handle is an integer, as the driver API's is.
// RUN: %exits 1 %tensorlife check %s --config='{CheckOptions: { \
// RUN:   tensorlife.AllocationFunctions: "cuMemAlloc; take; takeInto; tryTake", \
// RUN:   tensorlife.DeallocationFunctions: "cuMemFree; give"}}' -- %torch_plain_flags \
// RUN:   | FileCheck %s --implicit-check-not='warning: '
#include <cstdint>
#include <cuda.h>

uint64_t take(size_t bytes);
int takeInto(size_t bytes, uintptr_t &handle);
bool tryTake(void **block, size_t bytes);
void give(uint64_t handle);
void give(void *block);
void keep(CUdeviceptr handle);

static void fill(CUdeviceptr block) { cuMemsetD8(block, 0, 8); }
static void drop(CUdeviceptr block) { cuMemFree(block); }

void never() {
  CUdeviceptr block;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  cuMemAlloc(&block, 8);
  fill(block);
}

bool early(const char *values) {
  CUdeviceptr block = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this device memory is not freed on every path
  CUresult status = cuMemAlloc(&block, 16);
  if (status != CUDA_SUCCESS)
    return false;
  status = cuMemcpyHtoD(block + 8, values, 8);
  if (status != CUDA_SUCCESS)
    // CHECK: :[[@LINE+1]]:{{.*}} note: free it before this statement
    return false;
  cuMemFree(block);
  return true;
}

void overwritten() {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this device memory leaks when 'handle' is overwritten
  uint64_t handle = take(8);
  handle = take(16);
  give(handle);
}

void skipped(int steps) {
  for (int step = 0; step < steps; ++step) {
    uintptr_t handle;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this device memory is not freed on every path
    takeInto(8, handle);
    if (step % 2)
      continue;
    give(handle);
  }
}

void ownFailures() {
  CUdeviceptr block;
  if (cuMemAlloc(&block, 8) != CUDA_SUCCESS)
    return;
  cuMemFree(block);
  const auto handle = take(8);
  if (!handle)
    return;
  give(handle);
  uintptr_t other;
  if (const int error = takeInto(8, other))
    return;
  if (other)
    give(other);
  void *pointer;
  if (!tryTake(&pointer, 8))
    return;
  give(pointer);
}

CUdeviceptr handedOver(CUdeviceptr *result) {
  CUdeviceptr returned, kept, dropped, copied, captured, tested;
  cuMemAlloc(result, 8);
  cuMemAlloc(&returned, 8);
  cuMemAlloc(&kept, 8);
  keep(kept);
  cuMemAlloc(&dropped, 8);
  drop(dropped);
  cuMemAlloc(&copied, 8);
  const CUdeviceptr copy = copied;
  cuMemFree(copy);
  cuMemAlloc(&captured, 8);
  [&] { cuMemFree(captured); }();
  cuMemAlloc(&tested, 8);
  if (tested != 0)
    cuMemFree(tested);
  return returned;
}
