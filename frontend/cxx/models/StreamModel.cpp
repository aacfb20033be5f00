//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The calls that order the work on a device: streams, graphs and waits.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

static std::optional<UseKind> useOfTorch(const FunctionDecl *Callee) {
  const StringRef Name = nameOf(Callee);
  const StringRef Owner =
      nameOf(dyn_cast<CXXRecordDecl>(Callee->getDeclContext()));
  if (Owner == "CUDAGraph")
    return UseKind::Capture;
  if (Owner.contains("StreamGuard") ||
      isOneOf(Name, {"setCurrentCUDAStream", "exchangeStream"}))
    return UseKind::SideStream;
  if (isOneOf(Name, {"synchronize", "device_synchronize"}))
    return Owner.empty() ? UseKind::Synchronize : UseKind::SynchronizeStream;
  return std::nullopt;
}

static std::optional<UseKind> useOfCuda(StringRef Name) {
  if (!Name.consume_front("cuda") && !Name.consume_front("cu"))
    return std::nullopt;
  if (Name.starts_with("StreamBeginCapture") || Name.starts_with("GraphLaunch"))
    return UseKind::Capture;
  if (isOneOf(Name,
              {"DeviceSynchronize", "ThreadSynchronize", "CtxSynchronize"}))
    return UseKind::Synchronize;
  if (isOneOf(Name, {"StreamSynchronize", "EventSynchronize"}))
    return UseKind::SynchronizeStream;
  return std::nullopt;
}

bool noteStreamUse(Emitter &Out, const FunctionDecl *Callee) {
  const std::optional<UseKind> Kind = isTorch(Callee) ? useOfTorch(Callee)
                                      : Callee->isExternC()
                                          ? useOfCuda(nameOf(Callee))
                                          : std::nullopt;
  if (Kind)
    Out.use(*Kind);
  return Kind.has_value();
}

Modelled modelStreamCall(Emitter &Out, const CallSite &C) {
  return noteStreamUse(Out, C.Callee) ? Modelled(Out.unknownResult(C.E))
                                      : std::nullopt;
}

} // namespace tensorlife
