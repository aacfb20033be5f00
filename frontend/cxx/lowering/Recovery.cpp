//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers what Clang could not understand as unknown code.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

Operand lowerBrokenExpression(Emitter &Out, const Expr *E) {
  const llvm::SaveAndRestore Blamed(Out.Blame, Doubt{Doubt::Unparsed});
  for (SmallVector<const Stmt *> Pending(E->children()); !Pending.empty();) {
    const auto *Part = dyn_cast_or_null<Expr>(Pending.pop_back_val());
    if (!Part)
      continue;
    if (const Place Where = Out.place(Part))
      Out.use(UseKind::EscapeMutable, Where);
    else if (!isBroken(Part))
      append_range(Pending, Part->children());
  }
  return Out.unknownResult(E);
}

bool mayBeUnknownGuard(const VarDecl *Var) {
  if (Var->isReferenced() || !Var->hasLocalStorage())
    return false;
  if (Var->isInvalidDecl())
    return true;
  const auto *Construct = dyn_cast_or_null<CXXConstructExpr>(
      Var->getInit() ? ignoreTemporaries(Var->getInit()) : nullptr);
  return Construct && isStandIn(Construct->getConstructor()->getParent()) &&
         all_of(Construct->arguments(), [](const Expr *Arg) {
           return Arg->getType()->isBooleanType();
         });
}

/// Whether \p Name may be a member of \p Class that holds or uses a tensor.
static bool isMember(Emitter &Out, const CXXRecordDecl *Class, StringRef Name) {
  if (!Class || !Class->hasDefinition() || isLibrary(Class))
    return false;
  return llvm::any_of(Class->lookup(&Out.U.AST.Idents.get(Name)),
                      [&](const NamedDecl *D) {
                        const auto *Field = dyn_cast<FieldDecl>(D);
                        return Field ? Out.U.Types.isTracked(Field->getType())
                                     : D->getAsFunction() != nullptr;
                      }) ||
         any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
           return isMember(Out, Base.getType()->getAsCXXRecordDecl(), Name);
         });
}

void lowerLostUses(Emitter &Out) {
  const LostCode *Lost = Out.U.Lost;
  if (!Lost)
    return;
  const llvm::SaveAndRestore Blamed(Out.Blame, Doubt{Doubt::Unparsed});
  const DeclContext *Around = Out.Definition;
  while (isLambdaCallOperator(Around))
    Around = Around->getParent()->getParent();
  const auto *Method = dyn_cast<CXXMethodDecl>(Around);

  // An escape holds at all times, so it does not matter where it stands.
  auto Escape = [&](const Place &Where) {
    Out.read(UseKind::EscapeMutable, Where);
    Out.F.IsPartial |= bool(Where);
  };
  Out.F.IsPartial = Lost->damages(Out.F.Text);
  for (const auto &[At, Name] : Lost->mentionsIn(Out.F.Text)) {
    for (const VarDecl *Local :
         Out.Shape.localsNamed(&Out.U.AST.Idents.get(Name)))
      if (Out.Shape.Locals.lookup(Local).second.contains(At))
        Escape(Out.placeOf(Local));
    for (const ParmVarDecl *Parameter : Out.Definition->parameters())
      if (nameOf(Parameter) == Name)
        Escape(Out.placeOf(Parameter));
    if (Out.F.IsLambda)
      for (const LambdaCapture &Capture :
           cast<CXXMethodDecl>(Out.Definition)->getParent()->captures())
        if (Capture.capturesVariable() &&
            nameOf(Capture.getCapturedVar()) == Name)
          Escape(Out.placeOf(Capture.getCapturedVar()));
    if (const Place This = Out.thisPointer();
        This && Method && Method->isInstance() &&
        (Name == "this" || isMember(Out, Method->getParent(), Name)))
      Escape(This / Pointee);
    if (const bool Trains = Name == "backward" || Name == "grad";
        Trains || Out.U.mayTrain(Name)) {
      Out.use(Trains ? UseKind::LostBackward : UseKind::LostCall);
      Out.F.IsPartial = true;
    }
  }
  if (Out.F.IsPartial) {
    Out.use(UseKind::CallOut);
    Out.use(UseKind::Unfollowed);
  }
}

} // namespace tensorlife
