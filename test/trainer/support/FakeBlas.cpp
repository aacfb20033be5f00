//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A test double of cuBLAS, for use with that of the CUDA runtime. It
/// multiplies nothing, so it needs no argument but those that it answers
/// through.
///
/// With FAKE_CUDA_COPIES set, it also prints the size of each copy to the host.
///
//===----------------------------------------------------------------------===//

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime_api.h>

template <typename T> static int give(T *Out, T Value) {
  *Out = Value;
  return 0;
}

static void *anyHandle() {
  static int Object;
  return &Object;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cublasCreate_v2(void **Out) { return give(Out, anyHandle()); }
int cublasDestroy_v2() { return 0; }
int cublasGetMathMode(void *, int *Out) { return give(Out, 0); }
int cublasSetMathMode() { return 0; }
int cublasSetStream_v2() { return 0; }
int cublasSetWorkspace_v2() { return 0; }
int cublasGemmEx() { return 0; }
int cublasLtMatmul() { return 0; }
int cublasLtMatmulAlgoGetHeuristic(void *, void *, void *, void *, void *,
                                   void *, void *, int, void *, int *Found) {
  return give(Found, 1);
}
}
// NOLINTEND(readability-identifier-naming)

cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Bytes,
                            cudaMemcpyKind Kind, cudaStream_t) {
  if (Kind == cudaMemcpyDeviceToHost && getenv("FAKE_CUDA_COPIES"))
    printf("copied %zu bytes to the host\n", Bytes);
  return cudaMemcpy(To, From, Bytes, Kind);
}
