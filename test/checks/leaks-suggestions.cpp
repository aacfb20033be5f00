// RUN: %check_tensorlife %s --checks=tensor-cuda-leak
// A free is suggested only where it compiles, and comes after the last use.
#include <cuda_runtime_api.h>

int plain(bool early) {
  void *block;
  cudaMalloc(&block, 8); // warning: tensor-cuda-leak
  if (early)
    return 1; // note: not applied
  cudaFree(block);
  return 0;
}

int usedByTheReturn(bool early) {
  void *block;
  cudaMalloc(&block, 8); // warning: tensor-cuda-leak
  if (early)
    return cudaMemset(block, 0, 8); // note: by hand
  cudaFree(block);
  return 0;
}

void freedUnderALaterName(bool early) {
  void *block;
  cudaMalloc(&block, 8); // warning: tensor-cuda-leak
  if (early)
    return; // note: by hand
  void *const later = block;
  cudaFree(later);
}
