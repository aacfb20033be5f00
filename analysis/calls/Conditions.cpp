//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether two conditions may turn on the same thing.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Conditions.h"

using namespace llvm;

namespace tensorlife {

static bool getsConstant(const Expansion &Flow, FrameId F, const Datum &D) {
  const ArrayRef<VariableId> Keys = Flow.Frames[F].F->KeyParameters;
  return D.Parameter && D.Parameter < Keys.size() && Keys[D.Parameter] &&
         Flow.sourceOfKey(F, Keys[D.Parameter]).Constant;
}

static DatumId argumentFor(const Expansion &Flow, FrameId F, const Datum &D) {
  const StepId Call = Flow.Frames[F].Caller;
  const DatumId Passes = Flow.instruction(Call).Passes;
  if (!Passes)
    return {};
  const ThinVector<DatumId> &Args = Flow.function(Call).Data[Passes].Related;
  return D.Parameter < Args.size() ? Args.begin()[D.Parameter] : DatumId();
}

void Conditions::add(FrameId Start, const Statement &Branch) {
  SmallSetVector<std::pair<FrameId, DatumId>, 8> Reached;
  for (const DatumId Tested : Branch.Tested)
    Reached.insert({Start, Tested});
  for (unsigned Index = 0; Index != Reached.size(); ++Index) {
    const auto [F, Id] = Reached[Index];
    const Datum &D = Flow.Frames[F].F->Data[Id];
    if (!D.Name.empty())
      Named.emplace(D.Declared, D.Name);
    for (const DatumId Related : D.Related)
      Reached.insert({F, Related});
    if (!D.Parameter)
      continue;
    const Step &Call = Flow[Flow.Frames[F].Caller];
    if (const DatumId Argument = argumentFor(Flow, F, D))
      Reached.insert({Call.Frame, Argument});
    else if (Call.Frame == FrameId(0) || !Call.I->Callee)
      Unseen.insert(F);
  }
}

bool Conditions::overlaps(const Conditions &Other) const {
  // Two parameters of one call are told apart, but two calls may get one value.
  return any_of(Named, [&](const auto &D) { return Other.Named.count(D); }) ||
         any_of(Unseen, [&](FrameId F) {
           return Other.Unseen.size() > Other.Unseen.count(F);
         });
}

bool testsConstants(const Expansion &Flow, FrameId F, const Statement &Branch) {
  return all_of(Branch.Tested, [&](DatumId D) {
    return getsConstant(Flow, F, Flow.Frames[F].F->Data[D]);
  });
}

} // namespace tensorlife
