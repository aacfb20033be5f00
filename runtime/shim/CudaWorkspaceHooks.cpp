//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for the functions in which libtorch gives cuBLAS its workspaces.
///
/// Those are made on first use, for each thread and stream, and are meant to
/// stay.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Hook.h"
#include "runtime/shim/ThreadState.h"
#include "runtime/shim/ThrowWatch.h"

using namespace tensorlife::shim;

#define BLAS_HANDLE_1 "_ZN2at4cuda24getCurrentCUDABlasHandleEv"
#define BLAS_HANDLE_2 "_ZN2at4cuda24getCurrentCUDABlasHandleEb"
#define BLAS_LT_WORKSPACE "_ZN2at4cuda22getCUDABlasLtWorkspaceEv"

TENSORLIFE_HOOK void *blasHandle1() __asm__(BLAS_HANDLE_1);
TENSORLIFE_HOOK void *blasHandle2(bool) __asm__(BLAS_HANDLE_2);
TENSORLIFE_HOOK void *blasLtWorkspace() __asm__(BLAS_LT_WORKSPACE);

template <typename... Types>
static void *callKeeping(const char *Name, Types... Arguments) {
  void *Result = nullptr;
  ++ThisThread.KeepDepth;
  callWatched([&] { Result = hidden<void *(Types...)>(Name)(Arguments...); },
              [] { --ThisThread.KeepDepth; });
  --ThisThread.KeepDepth;
  return Result;
}

void *blasHandle1() { return callKeeping(BLAS_HANDLE_1); }
void *blasHandle2(bool SetUp) { return callKeeping(BLAS_HANDLE_2, SetUp); }
void *blasLtWorkspace() { return callKeeping(BLAS_LT_WORKSPACE); }
