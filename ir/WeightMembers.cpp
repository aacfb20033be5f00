//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks at what each module's methods store in its members.
///
//===----------------------------------------------------------------------===//

#include "ir/WeightMembers.h"
#include "llvm/ADT/SetOperations.h"

using namespace llvm;

namespace tensorlife {

static DenseSet<ClassId> classesThatFreeze(const Program &P) {
  DenseSet<ClassId> Found;
  for (const Function &F : P.Functions)
    for (const Block &B : F.Blocks)
      if (F.Owner && any_of(B.Instructions, [](const Instruction &I) {
            return I.isUse(UseKind::Freeze);
          }))
        Found.insert(F.Owner);
  return Found;
}

DenseSet<Selector> findWeightMembers(const Program &P) {
  const DenseSet<ClassId> Freezing = classesThatFreeze(P);
  DenseSet<Selector> Trainable, Others;
  for (const Function &F : P.Functions) {
    if (!F.Owner || !P.Classes[F.Owner].IsModule)
      continue;
    DenseSet<VariableId> Parameters;
    for (const Block &B : F.Blocks)
      for (const Instruction &I : B.Instructions) {
        if (I.computes(Origin::Parameter) && I.Op.RequiresGrad &&
            !Freezing.contains(F.Owner))
          Parameters.insert(I.Dest.Root);
        else if (I.isUse(UseKind::Freeze) && !I.Args.empty() &&
                 I.Args[0].last())
          Others.insert(I.Args[0].last());
        else if (I.Kind == Opcode::Copy && I.Dest.last() &&
                 !P.spelling(I.Dest.last()).empty())
          (Parameters.contains(I.Args[0].Root) ? Trainable : Others)
              .insert(I.Dest.last());
      }
  }
  set_subtract(Trainable, Others);
  return Trainable;
}

} // namespace tensorlife
