//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes a context for each driver, and for each function that those leave out.
///
//===----------------------------------------------------------------------===//

#include "analysis/Contexts.h"
#include "analysis/Entries.h"

using namespace llvm;

namespace tensorlife {

const Context &Contexts::add(const Program &P, Function Driver) {
  const Context &C = All.emplace_back(P, std::move(Driver));
  for (const FrameId F : C.E.Frames.ids())
    Activations[C.E.Frames[F].F->Text.Begin].emplace_back(&C, F);
  for (const StepId S : C.Order)
    if (const Instruction &I = C.E.instruction(S); I.Target || I.Appends)
      Stores[I.At].emplace_back(&C, S);
  return C;
}

Contexts::Contexts(const Program &P, DriverFilter IsWanted) {
  SetVector<FunctionId> Unfollowed;
  DenseSet<FunctionId> Expanded;
  auto Add = [&](Function Driver) {
    if (IsWanted && !IsWanted(Driver))
      return;
    const Context &C = add(P, std::move(Driver));
    Unfollowed.set_union(C.E.Unfollowed);
    for (const Frame &F : C.E.Frames)
      Expanded.insert(F.Callee);
  };
  for (Function &Driver : makeDrivers(P))
    Add(std::move(Driver));

  // A call that was not followed may need what the others don't. Functions
  // that only call each other have had no entry at all.
  size_t Done = 0;
  for (const FunctionId F : P.Functions.ids()) {
    if (P.Functions[F].IsDefined && P.Functions[F].IsRelevant &&
        !Expanded.contains(F))
      Unfollowed.insert(F);
    while (Done != Unfollowed.size())
      if (const FunctionId Next = Unfollowed[Done++];
          P.Functions[Next].NotAnalysed.empty())
        Add(makeDriver(P, Next));
  }
}

} // namespace tensorlife
