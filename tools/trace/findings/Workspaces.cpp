//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Knows a workspace by the functions on its stack.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Workspaces.h"
#include "tools/trace/Libraries.h"

using namespace tensorlife;
using namespace tensorlife::trace;

static bool callsAny(const SourceStack &Stack,
                     std::initializer_list<std::string_view> Names) {
  return anyOf(Stack, [&](const SourceFrame *Frame) {
    return anyOf(Names, [&](auto Name) { return Frame->Function == Name; });
  });
}

const SourceFrame *trace::callerOfCuda(const SourceStack &Stack) {
  for (const SourceFrame *Frame : Stack)
    if (std::string_view Module = libraryName(Frame->Module);
        Module != "libcudart" && Module != "libcuda")
      return Frame;
  return nullptr;
}

bool trace::isWorkspace(const SourceStack &Stack) {
  const SourceFrame *Caller = callerOfCuda(Stack);
  return (Caller && isNvidiaModule(Caller->Module)) || isProbe(Stack) ||
         callsAny(Stack, {"at::cuda::getCurrentCUDABlasHandle",
                          "at::cuda::getCUDABlasLtWorkspace"});
}

bool trace::isProbe(const SourceStack &Stack) {
  // These catch the error, and go on with an algorithm that needs less.
  return isSearch(Stack) ||
         callsAny(Stack, {"at::native::AlgoIterator::try_all",
                          "at::native::run_conv_plan",
                          "at::native::run_conv_plan_fused"});
}

bool trace::isSearch(const SourceStack &Stack) {
  return callsAny(Stack, {"at::native::generate_and_filter_plans"});
}
