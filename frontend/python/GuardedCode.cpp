//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows calls down from each guard, and from each way in for a library.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/GuardedCode.h"

using namespace llvm;

namespace tensorlife::python {

bool mayOverrideLibrary(World &W, DefinitionId Id) {
  const ClassDefinitionId Owner = W.Names.Definitions[Id].Owner;
  return Owner && (W.classInfo(Owner).HasUnknownBase ||
                   W.hasLibraryBase(Owner, [](StringRef Base) {
                     return Base != "torch.nn.Module";
                   }));
}

static bool mayStartGuarded(World &W, DefinitionId Id) {
  const Definition &D = W.Names.Definitions[Id];
  const FunctionInfo &Info = W.function(Id);
  // Operators and calls of objects run these without naming them.
  const bool RunsUnnamed =
      D.Name == "forward" || (D.Name.starts_with("__") && D.Name != "__init__");
  return W.SwitchesGradMode || Info.IsCalledUnderGuard || Info.Guard ||
         Info.IsHandedOut || Info.HasUnknownDecorator || RunsUnnamed ||
         mayOverrideLibrary(W, Id);
}

DenseSet<DefinitionId> findGuardedCode(World &W) {
  DenseMap<StringRef, SmallVector<DefinitionId, 1>> Unreached;
  DenseSet<DefinitionId> Guarded;
  SmallVector<DefinitionId> Pending;
  auto Reach = [&](DefinitionId Id) {
    if (Guarded.insert(Id).second)
      Pending.push_back(Id);
  };
  for (const DefinitionId Id : W.Names.Definitions.ids()) {
    const StringRef Name = W.Names.Definitions[Id].Name;
    if (mayStartGuarded(W, Id) || W.GuardedLooseMethods.contains(Name))
      Reach(Id);
    else
      Unreached[Name].push_back(Id);
  }
  while (!Pending.empty()) {
    const FunctionInfo &Info = W.function(Pending.pop_back_val());
    for (const Specialisation *S : Info.Specialisations)
      for (const Specialisation *Callee : S->Callees)
        Reach(Callee->Of);
    for (const StringRef Name : Info.LooseCalls)
      for_each(std::exchange(Unreached[Name], {}), Reach);
  }
  return Guarded;
}

} // namespace tensorlife::python
