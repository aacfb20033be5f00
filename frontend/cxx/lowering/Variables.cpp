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
  noteSuccessorModel(Out, Var);
}

void lowerInitializer(Emitter &Out, const CXXCtorInitializer *Init) {
  // It hands its parameters on with no expression for them.
  if (isa<CXXInheritedCtorInitExpr>(ignoreTemporaries(Init->getInit())))
    for (const VariableId Parameter : Out.F.Parameters)
      Out.use(UseKind::Escape, Place{Parameter, {}} / Pointee);
  const FieldDecl *Field = Init->getAnyMember();
  Place Dest = Field ? Out.placeOf(Out.receiver(), Field) : Out.receiver();
  if (Field && Field->getType()->isReferenceType())
    Dest.Path.pop_back();
  if (!isAlreadyAt(Out, Init->getInit(), Dest) &&
      (Field || !Out.operand(Init->getInit()).Empty))
    Out.initialise(Dest, Field ? Field->getType() : Init->getInit()->getType(),
                   Init->getInit());
}

/// The function that \p E names, if it is no more than that or its address.
static const FunctionDecl *functionNamedBy(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(E))
    E = Address->getSubExpr();
  return dyn_cast_or_null<FunctionDecl>(namedValue(E));
}

/// Whether \p Init gives nothing but plain data and functions which, unless
/// they \p AreConst, the unit cannot replace.
static bool isFixedTable(Emitter &Out, const Expr *Init, bool AreConst) {
  if (!Out.isTracked(Init))
    return true;
  if (!AreConst && Out.U.assigns(Init->getType()))
    return false;
  const auto *List = dyn_cast<InitListExpr>(Init);
  if (!List)
    return Init->getType()->isFunctionPointerType() && functionNamedBy(Init);
  const CXXRecordDecl *Class = classOf(List->getType());
  return (!Class || (!isLibrary(Class) && !Class->isUnion() &&
                     Class->getNumBases() == 0)) &&
         all_of(List->inits(), [&](const Expr *Part) {
           return isFixedTable(Out, Part, AreConst);
         });
}

static void fillTable(Emitter &Out, const Place &Table, const Expr *Init) {
  const auto *List = dyn_cast<InitListExpr>(Init);
  if (!Out.isTracked(Init))
    return;
  if (!List) {
    const FunctionId Callee = Out.U.functionFor(functionNamedBy(Init));
    Out.emit(Opcode::Closure, Table / Code).Callee = Callee;
  } else if (const CXXRecordDecl *Class = classOf(List->getType())) {
    for (auto [Field, Part] : zip(Class->fields(), List->inits()))
      fillTable(Out, Out.placeOf(Table, Field), Part);
  } else {
    for (const Expr *Part : List->inits())
      fillTable(Out, List->getType()->isArrayType() ? Table / Element : Table,
                Part);
  }
}

// No function runs a global's initialiser, so each use gets a table of its own.
Place lowerFunctionTable(Emitter &Out, const VarDecl *Var) {
  if (!Var->hasGlobalStorage() || !Out.U.Types.isTracked(Var->getType()) ||
      Var->getType()->isReferenceType())
    return {};
  const Expr *Init = Var->getAnyInitializer();
  const bool IsConst = Var->getType().isConstant(Out.U.AST);
  // Another file could change one that is not const. A lone pointer is there to
  // be changed.
  if (!Init || !Out.isTracked(Init) || isBroken(Init) ||
      (!IsConst && (Var->isExternallyVisible() || Out.U.Lost ||
                    !isa<InitListExpr>(Init))) ||
      !isFixedTable(Out, Init, IsConst))
    return {};
  const Place Table = Out.temporary();
  fillTable(Out, Table, Init);
  if (!IsConst)
    Out.use(UseKind::Unfollowed, Table);
  return Table;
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
