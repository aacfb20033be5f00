//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Places for declarations, and stores between places.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace tensorlife {

Emitter::Emitter(Unit &U, const FunctionDecl *Definition, FunctionId Self,
                 Function &F)
    : Builder(F), U(U), Definition(Definition), Shape(Definition, U.Sources, F),
      Self(Self) {
  At = F.Text.Begin;
  F.Parameters.push_back(temporary().Root);
  F.KeyParameters.emplace_back();
  for (const ParmVarDecl *Parameter : Definition->parameters()) {
    const Place Argument = variable(Storage::Temporary, nameOf(Parameter));
    F.Parameters.push_back(Argument.Root);
    F.KeyParameters.push_back(keyOf(Parameter));
    if (!U.Types.isTracked(Parameter->getType()))
      continue;
    if (Parameter->getType()->isReferenceType())
      Places[Parameter] = Argument / Pointee;
    else
      store(placeOf(Parameter), Argument / Pointee);
    noteLocal(*this, Parameter);
  }

  if (Definition->isVariadic()) {
    F.Parameters.push_back(temporary().Root);
    F.KeyParameters.emplace_back();
    Variadics = Place{F.Parameters.back(), {}} / Pointee;
    // Then the list goes to another function, which is not given ours.
    if (!anyWithin(Definition->getBody(),
                   [](const Stmt *S) { return isa<VAArgExpr>(S); }))
      use(UseKind::Escape, Variadics);
  }

  for (auto [Loop, Counter] : Shape.counters())
    F.Scopes[Loop].Counter = keyOf(Counter);
  if (!F.IsLambda)
    return;
  const CXXRecordDecl *Closure = cast<CXXMethodDecl>(Definition)->getParent();
  for (auto [Capture, Field] : zip(Closure->captures(), Closure->fields())) {
    const Place Captured = placeOf(receiver(), Field);
    if (Capture.capturesVariable())
      Places[Capture.getCapturedVar()] =
          U.Types.isTracked(Field->getType()) ? Captured : Place();
    else if (Capture.capturesThis())
      CapturedThis =
          Field->getType()->isPointerType() ? Captured : addressOf(Captured);
  }
}

Operand Emitter::operand(const Expr *E) {
  while (true) {
    if (auto Known = Operands.find(E); Known != Operands.end())
      return Known->second;
    const Expr *Inner = ignoreTemporaries(E);
    if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(Inner))
      Inner = Opaque->getSourceExpr();
    if (!Inner || Inner == E)
      return {};
    E = Inner;
  }
}

Place Emitter::pointee(const Expr *E) {
  const Place Pointer = place(E);
  return Pointer ? Pointer / Pointee : Place();
}

Place Emitter::thisPointer() {
  return F.IsLambda ? CapturedThis : Place{F.Parameters[0], {}};
}

Place Emitter::placeOf(const ValueDecl *D) {
  if (auto Known = Places.find(D); Known != Places.end())
    return Known->second;
  const auto *Var = dyn_cast<VarDecl>(D);
  if (!Var)
    return {};
  const bool IsReference = Var->getType()->isReferenceType();
  const bool IsLocal = Var->hasLocalStorage();
  // A reference to a plain member still keeps its container in use.
  if (!U.Types.isTracked(Var->getType()) &&
      !(IsReference && Shape.Locals.contains(Var)))
    return {};

  const Place Root = variable(!IsLocal      ? Storage::Global
                              : IsReference ? Storage::Reference
                                            : Storage::Local,
                              nameOf(Var));
  auto Local = Shape.Locals.find(Var);
  F.Variables[Root.Root].In =
      Local == Shape.Locals.end() ? ScopeId(0) : Local->second.first;
  F.Variables[Root.Root].Ampersand = ampersandOf(*this, Var);
  F.Variables[Root.Root].Counts = Shape.RangeIterators.contains(Var);
  if (!IsLocal)
    F.Variables[Root.Root].Shared = U.globalFor(Var, Self);
  return Places[D] = IsReference ? Root / Pointee : Root;
}

Place Emitter::placeOf(const Place &Object, const FieldDecl *Field) {
  if (!Object)
    return {};
  const Place Member = Object / U.selectorFor(Field);
  return Field->getType()->isReferenceType() ? Member / Pointee : Member;
}

bool Emitter::isSameInEveryBuild(const Expr *Flag) {
  if (!HasInactiveBranch)
    HasInactiveBranch = llvm::any_of(U.P.Unseen, [&](const UnseenCode &Code) {
      return F.Text.contains(Code.At) &&
             U.Sources.text({Code.At, Code.End}).starts_with("#");
    });
  if (*HasInactiveBranch)
    return false;
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(Flag))
    Flag = Default->getExpr();
  Flag = Flag->IgnoreParenCasts();
  if (isa<CXXBoolLiteralExpr, IntegerLiteral>(Flag))
    return Flag->getExprLoc().isFileID() ||
           !U.Sources.SM.isMacroBodyExpansion(Flag->getExprLoc());
  const ValueDecl *Named = namedValue(Flag);
  return isa_and_nonnull<ParmVarDecl>(Named) && !Shape.isModified(Named);
}

VariableId Emitter::keyOf(const ValueDecl *D) {
  if (!D || !(D->getType().getNonReferenceType()->isIntegerType() ||
              className(D->getType()) == "basic_string"))
    return {};
  VariableId &Key = Keys[D];
  if (!Key) {
    Key = temporary().Root;
    F.Variables[Key].Counts = Shape.onlyCountsUp(D);
  }
  return Key;
}

VariableId Emitter::keyOf(const Expr *E) {
  E = ignoreTemporaries(E)->IgnoreParenCasts();
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->isIncrementOp())
    return keyOf(Unary->getSubExpr());
  if (const auto *Call = dyn_cast<CallExpr>(E);
      Call && Call->getNumArgs() == 1 &&
      nameOf(Call->getDirectCallee()) == "to_string")
    return keyOf(Call->getArg(0));
  return keyOf(namedValue(E));
}

Instruction *Emitter::store(const Place &Dest, const Operand &Source) {
  if (!Dest) {
    read(UseKind::Escape, Source.Where);
    return nullptr;
  }
  if (Source.Empty) {
    emit(Opcode::Clear, Dest);
    return nullptr;
  }
  if (!Source) {
    compute(Dest, {Origin::Unknown});
    return nullptr;
  }
  Instruction &Copy = emit(Opcode::Copy, Dest, Source.Where);
  Copy.Moves = Source.Moved;
  return &Copy;
}

Instruction *Emitter::store(const Place &Dest, const Expr *Source) {
  const Operand Value = operand(Source);
  if (isBroken(Source))
    return store(Dest, Operand());
  if (!isTracked(Source) && !Value.Empty) {
    if (Dest)
      emit(Opcode::Clear, Dest);
    return nullptr;
  }
  const SiteId Site = siteOf(*this, Source);
  Instruction *Copy = store(Dest, Value);
  if (Copy)
    Copy->Source = Site;
  return Copy;
}

/// Stores member by member where either tuple holds references, as tie() does.
bool Emitter::convertTuple(const Place &Dest, QualType Type,
                           const Expr *Source) {
  const Place From = place(Source);
  if (!From || !Dest || kindOf(Type) != TypeKind::Tuple ||
      kindOf(Source) != TypeKind::Tuple)
    return false;
  const auto To = typeArguments(Type), Of = typeArguments(Source->getType());
  auto IsReference = [](QualType T) { return T->isReferenceType(); };
  if (none_of(To, IsReference) && none_of(Of, IsReference))
    return false;
  for (auto [Index, ToType, OfType] : enumerate(To, Of)) {
    if (!U.Types.isTracked(ToType))
      continue;
    const Selector Member = U.P.tupleMember(Index);
    store(IsReference(ToType) ? Dest / Member / Pointee : Dest / Member,
          IsReference(OfType) ? From / Member / Pointee : From / Member);
  }
  return true;
}

void Emitter::initialise(const Place &Dest, QualType Type, const Expr *Source) {
  if (isBroken(Source)) {
    if (U.Types.isTracked(Type))
      store(Dest, Operand());
    return;
  }
  if (Type->isReferenceType()) {
    if (const Place Target = place(Source))
      emit(Opcode::Bind, Dest, Target);
    else if (U.Types.isTracked(Type))
      compute(Dest, {Origin::Unknown});
  } else if (U.Types.isTracked(Type) &&
             (U.AST.hasSameUnqualifiedType(Type, Source->getType()) ||
              !convertTuple(Dest, Type, Source))) {
    store(Dest, Source);
  }
}

/// `tie(a, b) = values` is an assignment to each name.
static bool assignToTied(Emitter &Out, const Expr *Target, const Expr *Source) {
  const auto *Tie = dyn_cast<CallExpr>(ignoreTemporaries(Target));
  if (!Tie || nameOf(Tie->getDirectCallee()) != "tie" ||
      !isStd(Tie->getDirectCallee()) || !Out.place(Source) ||
      Out.kindOf(Source) != TypeKind::Tuple)
    return false;
  const SmallVector<QualType, 4> Given = typeArguments(Source->getType());
  if (Given.size() != Tie->getNumArgs())
    return false;
  for (auto [Index, Type] : enumerate(Given))
    if (const Expr *Name = Tie->getArg(Index);
        Out.isTracked(Name) &&
        !(Out.place(Name) && Out.U.AST.hasSameType(Type, Name->getType())))
      return false;
  for (unsigned Index = 0; Index != Given.size(); ++Index) {
    const Expr *Name = Tie->getArg(Index);
    if (!Out.isTracked(Name))
      continue;
    const NameId Spelled = nameOf(Out, Name, Out.place(Name));
    if (Instruction *Copy = Out.store(
            Out.place(Name), Out.place(Source) / Out.U.P.tupleMember(Index)))
      Copy->Target = Spelled;
  }
  return true;
}

void Emitter::assign(const Expr *Target, const Place &Dest,
                     const Expr *Source) {
  if (assignToTied(*this, Target, Source) ||
      convertTuple(Dest, Target->getType(), Source))
    return;
  // The result of a library call stands in for a place that we don't model.
  if (Dest && isTemporary(Dest))
    escape(Source);
  const NameId Spelled = nameOf(*this, Target, Dest);
  if (Instruction *Copy = store(Dest, Source)) {
    Copy->Target = Spelled;
    Copy->Key = AssignedKeys.lookup(Target->IgnoreParenImpCasts());
    Copy->Appends = bool(Copy->Key);
  }
}

void Emitter::read(UseKind Kind, const Place &P) {
  if (P)
    use(Kind, P);
}

void Emitter::escape(const Expr *E, bool Mutable) {
  if (isTracked(E))
    read(Mutable ? UseKind::EscapeMutable : UseKind::Escape, place(E));
}

Place Emitter::takeAddress(const Place &Target) {
  Instruction &Address = emit(Opcode::Bind, temporary(), Target);
  Address.Accesses = Access::Identity;
  return Address.Dest;
}

Operand Emitter::empty() {
  Operand Nothing = emit(Opcode::Clear, temporary()).Dest;
  Nothing.Empty = true;
  return Nothing;
}

Operand Emitter::resultOf(const Expr *E, const Place &Returned) {
  if (!isTracked(E)) {
    PlainResults[E] = Returned;
    return {};
  }
  return E->isGLValue() ? Returned / Pointee : Returned;
}

Operand Emitter::unknownResult(const Expr *E) {
  return isTracked(E) ? resultOf(E, value(Origin::Unknown)) : Operand();
}

} // namespace tensorlife
