//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Threads and futures. A thread's body is lowered as if it ran where it
/// starts.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

const CXXMethodDecl *methodNamedBy(const Expr *E) {
  const auto *Address = dyn_cast<UnaryOperator>(ignoreTemporaries(E));
  return Address ? dyn_cast_or_null<CXXMethodDecl>(
                       namedValue(Address->getSubExpr()))
                 : nullptr;
}

Place startThread(Emitter &Out, Exprs Args) {
  Args = Args.drop_until([&](const Expr *Arg) {
    return methodNamedBy(Arg) ||
           (Out.kindOf(Arg) == TypeKind::Callable && Out.place(Arg));
  });
  if (Args.empty())
    return {};
  const FunctionId Method = Out.U.functionFor(methodNamedBy(Args[0]));
  if (methodNamedBy(Args[0]) && (!Method || Args.size() < 2))
    return {};

  SmallVector<Place> Passed;
  for (const Expr *Arg : Args) {
    const Place Value = Out.isTracked(Arg) ? Out.place(Arg) : Place();
    Out.read(UseKind::Share, Value);
    const bool IsIndirect =
        className(Arg->getType()) == "reference_wrapper" ||
        (Method && Arg == Args[1] && Out.kindOf(Arg) != TypeKind::Record);
    Passed.push_back(Value && IsIndirect ? Value / Pointee : Value);
  }
  Place Callable = Passed[0];
  if (Method) {
    Passed.erase(Passed.begin());
    Callable = Passed[0];
    if (!Callable)
      return {};
    Out.emit(Opcode::Closure, Callable / Code).Callee = Method;
  }

  // The grad mode is per thread.
  Out.emit(Opcode::EnterGuard).To = Mode::On;
  const Place Result =
      callWith(Out, {}, Callable, ArrayRef(Passed).drop_front());
  Out.emit(Opcode::LeaveGuard);
  return Result;
}

void runIntoFuture(Emitter &Out, llvm::function_ref<void()> Task) {
  // The program goes on after a task that has thrown before it did its work.
  Out.choose(2, [&](unsigned Throws) {
    if (Throws)
      return;
    const llvm::SaveAndRestore Inside(
        Out.In, Out.F.Scopes.add({Scope::Try, Out.In, {}}));
    Task();
  });
}

Modelled modelThreadCall(Emitter &Out, const CallSite &C) {
  if (isTorch(C.Callee) && C.Name == "parallel_for" &&
      startThread(Out, C.Args.back()))
    return Operand();
  if (!isStd(C.Callee))
    return std::nullopt;
  if (C.Name == "get" && className(C.ObjectType).ends_with("future") &&
      C.Object) {
    noteUnfollowedCall(Out, C.Callee, {}, /*IsQuery=*/false);
    return Operand(C.Object);
  }
  if (!startsThread(C.E))
    return std::nullopt;
  Place Result;
  auto Start = [&] { Result = startThread(Out, C.Args); };
  if (C.Name == "async")
    runIntoFuture(Out, Start);
  else
    Start();
  if (!Result)
    return std::nullopt;
  return Operand(Out.isTracked(C.E) ? Result : Place());
}

} // namespace tensorlife
