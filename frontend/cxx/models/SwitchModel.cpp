//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The global switches: autograd, autocast and Python's collector.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

static Operand set(Emitter &Out, Switch Which, std::optional<int64_t> Enabled) {
  Instruction &I = Out.emit(Opcode::SetMode);
  I.Sets = Which;
  if (Enabled)
    I.To = *Enabled ? Mode::On : Mode::Off;
  return {};
}

Modelled modelSwitchCall(Emitter &Out, const CallSite &C) {
  if (isOneOf(C.Name, {"PyGC_Enable", "PyGC_Disable"}) && C.Callee->isExternC())
    return set(Out, Switch::Collector, C.Name == "PyGC_Enable");
  if (C.Name == "aoti_torch_grad_mode_set_enabled" && C.Args.size() == 1)
    return set(Out, Switch::Autograd, constantOf(Out, C.Args[0]));
  if (!isTorch(C.Callee))
    return std::nullopt;
  if (C.Name == "clear_cache" && isInNamespace(C.Callee, "autocast")) {
    Out.use(UseKind::ClearCasts);
    return Operand();
  }
  if (C.Args.empty())
    return std::nullopt;
  if (C.Name == "set_enabled" &&
      nameOf(dyn_cast<NamedDecl>(C.Callee->getDeclContext())) == "GradMode")
    return set(Out, Switch::Autograd, constantOf(Out, C.Args[0]));
  if (isInNamespace(C.Callee, "autocast") && C.Name.starts_with("set_") &&
      C.Name.ends_with("_enabled") && !C.Name.contains("cache"))
    return set(Out, Switch::Autocast, constantOf(Out, C.Args.back()));
  return std::nullopt;
}

} // namespace tensorlife
