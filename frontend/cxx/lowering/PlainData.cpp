//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Records what a function's conditions depend on.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/PlainData.h"

#include "frontend/cxx/lowering/Outline.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

static llvm::SmallSetVector<const ValueDecl *, 4>
declarationsIn(const Expr *E) {
  llvm::SmallSetVector<const ValueDecl *, 4> Found;
  anyWithin(E, [&](const Stmt *Part) {
    if (const ValueDecl *Named = isa<DeclRefExpr, MemberExpr>(Part)
                                     ? namedValue(cast<Expr>(Part))
                                     : nullptr;
        Named && !isLibrary(Named) && !nameOf(Named).empty() &&
        !isa<EnumConstantDecl>(Named))
      Found.insert(cast<ValueDecl>(Named->getCanonicalDecl()));
    return false;
  });
  return Found;
}

void PlainData::noteFlow(const ValueDecl *Target, const Expr *Value) {
  if (!Target || !Target->getType()->isScalarType())
    return;
  for (const ValueDecl *Source : declarationsIn(Value)) {
    Flows[Target].insert(Source);
    if (isa<FieldDecl>(Target))
      Flows[Source].insert(Target);
  }
}

DatumId PlainData::add(const ValueDecl *D) {
  DatumId &Id = Ids[D];
  if (Id)
    return Id;
  Id = F.Data.add({nameOf(D).str(), Sources.locate(D->getLocation())});
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(D);
      Parameter && Parameter->getDeclContext() == Definition)
    F.Data[Id].Parameter = Parameter->getFunctionScopeIndex() + 1;
  Unrelated.push_back(D);
  return Id;
}

ThinVector<DatumId> PlainData::namedIn(const Expr *E) {
  ThinVector<DatumId> Named;
  for (const ValueDecl *D : declarationsIn(E))
    Named.push_back(add(D));
  while (!Unrelated.empty()) {
    const ValueDecl *D = Unrelated.pop_back_val();
    for (const ValueDecl *Other : Flows.lookup(D)) {
      const DatumId Related = add(Other);
      F.Data[Ids[D]].Related.push_back(Related);
    }
  }
  return Named;
}

DatumId PlainData::passedBy(ArrayRef<const Expr *> Args) {
  Datum Call;
  Call.Related.push_back({});
  for (const Expr *Arg : Args) {
    ThinVector<DatumId> Named = namedIn(Arg);
    Call.Related.push_back(Named.size() > 1 ? F.Data.add({{}, {}, 0, Named})
                           : Named.empty()  ? DatumId()
                                            : *Named.begin());
  }
  return llvm::any_of(Call.Related, [](DatumId D) { return bool(D); })
             ? F.Data.add(std::move(Call))
             : DatumId();
}

} // namespace tensorlife
