//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers the start and the end of the life of variables and members.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

static bool isAlreadyAt(Emitter &Out, const Expr *Init, const Place &Dest) {
  const Place Built = Out.place(Init);
  return Built.Root == Dest.Root && Built.Path == Dest.Path;
}

Mode modeSetBy(Emitter &Out, const Expr *Guard) {
  const auto *Construct = dyn_cast_or_null<CXXConstructExpr>(
      Guard ? ignoreTemporaries(Guard) : nullptr);
  if (!Construct || Out.kindOf(Guard->getType()) != TypeKind::Guard)
    return Mode::Unknown;
  if (Construct->getNumArgs() == 0 || !isTorch(Construct->getConstructor()) ||
      isa<CXXDefaultArgExpr>(Construct->getArg(0)))
    return Mode::Off;
  const std::optional<int64_t> Flag = constantOf(Out, Construct->getArg(0));
  if (!Flag)
    return Mode::Unknown;
  const bool Enables = className(Guard->getType()) == "AutoGradMode";
  return bool(*Flag) == Enables ? Mode::On : Mode::Off;
}

static bool isGuard(Emitter &Out, const VarDecl *Var) {
  return !isa<ParmVarDecl>(Var) && (Out.U.Types.holdsGuard(Var->getType()) ||
                                    (Out.U.Lost && mayBeUnknownGuard(Var)));
}

void lowerDeclaration(Emitter &Out, const VarDecl *Var) {
  if (isGuard(Out, Var)) {
    const Mode Inside = modeSetBy(Out, Var->getInit());
    Out.emit(Opcode::EnterGuard).To = Inside;
  }
  // A guard that covers the declaration would cover the cleanup too.
  if (Var->hasAttr<CleanupAttr>())
    Out.use(UseKind::Unfollowed);
  if (Var->getInit() && isCudaStatus(Var->getType()))
    Out.Statuses[Var] = allocationBehind(Out, Var->getInit());
  // A binding goes straight to its member, not through its hidden variable.
  if (Var->isImplicit() && !Out.Shape.Locals.contains(Var))
    return;
  Place Dest = Out.placeOf(Var);
  if (!Dest)
    return;
  noteContainers(Out, Var);
  const Expr *Init = Var->getInit();
  // Every later call sees what the first one has computed.
  if (!Var->hasLocalStorage() && Init && !Init->IgnoreImplicit()->isLValue() &&
      !Out.operand(Init).Empty)
    Out.escape(Init);
  if (!Var->hasLocalStorage() && !Var->getType()->isReferenceType())
    return;
  if (Var->getType()->isReferenceType())
    Dest.Path.pop_back();
  if (!Init)
    Out.store(Dest, Var->isExceptionVariable() ? Operand() : Out.empty());
  else if (!isAlreadyAt(Out, Init, Dest))
    Out.initialise(Dest, Var->getType(), Init);
}

void lowerInitializer(Emitter &Out, const CXXCtorInitializer *Init) {
  const FieldDecl *Field = Init->getAnyMember();
  Place Dest = Field ? Out.placeOf(Out.receiver(), Field) : Out.receiver();
  if (Field && Field->getType()->isReferenceType())
    Dest.Path.pop_back();
  if (!isAlreadyAt(Out, Init->getInit(), Dest) &&
      (Field || !Out.operand(Init->getInit()).Empty))
    Out.initialise(Dest, Field ? Field->getType() : Init->getInit()->getType(),
                   Init->getInit());
}

/// Runs the destructors that the user wrote: they may read what is held.
static void destroy(Emitter &Out, const Place &Object, QualType Type) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  constexpr unsigned DeepestPart = 6;
  if (!Class || !Class->hasDefinition())
    return;
  if (Object.Path.size() > DeepestPart)
    return noteDestructor(Out, Type, Object);
  const TypeKind Kind = Out.kindOf(Type);
  if (Kind == TypeKind::Owner && className(Type) == "unique_ptr")
    return destroy(Out, Object / Pointee, heldType(Type));
  if (Kind == TypeKind::Optional)
    return destroy(Out, Object, heldType(Type));
  if (Kind != TypeKind::Record || isLibrary(Class))
    return;
  if (const CXXDestructorDecl *Destructor = Class->getDestructor();
      Destructor && Destructor->isUserProvided())
    callFunction(Out, Destructor, Object, {});
  for (const FieldDecl *Field : Class->fields())
    destroy(Out, Out.placeOf(Object, Field), Field->getType());
  for (const CXXBaseSpecifier &Base : Class->bases())
    destroy(Out, Object, Base.getType());
}

void lowerEndOfLife(Emitter &Out, const VarDecl *Var) {
  // The last statement may have been in a loop that the variable is not in.
  if (auto Local = Out.Shape.Locals.find(Var); Local != Out.Shape.Locals.end())
    Out.In = Local->second.first;
  Out.Of = {};
  if (const auto *Cleanup = Var->getAttr<CleanupAttr>()) {
    const llvm::SaveAndRestore Blamed(Out.Blame,
                                      doubtAbout(Cleanup->getFunctionDecl()));
    Out.read(UseKind::EscapeMutable, Out.placeOf(Var));
  }
  if (isGuard(Out, Var))
    Out.emit(Opcode::LeaveGuard);
  if (Var->getType()->isReferenceType())
    return;
  if (const Place Dying = Out.placeOf(Var)) {
    destroy(Out, Dying, Var->getType());
    Out.emit(Opcode::End, Dying);
  } else if (const CXXRecordDecl *Class = Var->getType()->getAsCXXRecordDecl();
             Class && Class->hasDefinition() && Class->getDestructor() &&
             Out.U.functionFor(Class->getDestructor())) {
    callFunction(Out, Class->getDestructor(), {}, {});
  }
}

} // namespace tensorlife
