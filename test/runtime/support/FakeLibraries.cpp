//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Test doubles of cuBLAS and cuDNN, enough for libtorch's products and
/// convolutions.
///
/// They compute nothing. cuDNN offers two algorithms, of which the first wants
/// a workspace of 1 GiB and the second none.
///
//===----------------------------------------------------------------------===//

#include <cstdint>

constexpr int Success = 0;

static int create(void **Out) {
  *Out = new int64_t();
  return Success;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cublasCreate_v2(void **Out) { return create(Out); }
int cublasDestroy_v2() { return Success; }
int cublasSetStream_v2() { return Success; }
int cublasSetWorkspace_v2() { return Success; }
int cublasSetMathMode() { return Success; }
int cublasSgemm_v2() { return Success; }

int cudnnCreate(void **Out) { return create(Out); }
int cudnnDestroy() { return Success; }
int cudnnSetStream() { return Success; }
int cudnnBackendCreateDescriptor(int, void **Out) { return create(Out); }
int cudnnBackendDestroyDescriptor(int64_t *Descriptor) {
  delete Descriptor;
  return Success;
}
int cudnnBackendFinalize() { return Success; }
int cudnnBackendExecute() { return Success; }

// A descriptor holds only the size of its algorithm's workspace.
enum Attribute { Algorithms = 202, PlansAlgorithm = 401, PlansWorkspace = 402 };

int cudnnBackendSetAttribute(int64_t *Descriptor, Attribute Name, int, int64_t,
                             const void *Values) {
  if (Name == PlansAlgorithm)
    *Descriptor = **static_cast<int64_t *const *>(Values);
  return Success;
}

int cudnnBackendGetAttribute(const int64_t *Descriptor, Attribute Name, int,
                             int64_t Room, int64_t *Count, void *Values) {
  if (Count)
    *Count = Name == Algorithms ? 2 : 0;
  if (Name == Algorithms && Room)
    **static_cast<int64_t **>(Values) = int64_t(1) << 30;
  if (Name == PlansWorkspace)
    *static_cast<int64_t *>(Values) = *Descriptor;
  return Success;
}
}
// NOLINTEND(readability-identifier-naming)
