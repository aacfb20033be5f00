//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers the construction of objects, by the kind of their type.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "frontend/cxx/lowering/SpecialMembers.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

static SmallVector<const Expr *, 4>
writtenArguments(const CXXConstructExpr *E) {
  SmallVector<const Expr *, 4> Args;
  for (const Expr *Arg : E->arguments())
    if (!isa<CXXDefaultArgExpr>(Arg))
      Args.push_back(Arg);
  return Args;
}

static void constructRecord(Emitter &Out, const Place &Dest,
                            const CXXRecordDecl *Class, Exprs Args) {
  if (Class->isAggregate() || nameOf(Class) == "Example") {
    Out.emit(Opcode::Clear, Dest);
    for (auto [Field, Arg] : zip(Class->fields(), Args))
      if (Field->getType()->isReferenceType())
        Out.escape(Arg, /*Mutable=*/true);
      else
        Out.initialise(Out.placeOf(Dest, Field), Field->getType(), Arg);
    for (const auto &[Index, Field] : enumerate(Class->fields()))
      if (Index >= Args.size() && Field->getInClassInitializer())
        noteDefaultMember(Out, Dest, Field);
    return;
  }
  SmallVector<const FunctionDecl *> Candidates;
  for (const CXXConstructorDecl *Constructor : Class->ctors())
    if (!Constructor->isCopyOrMoveConstructor())
      Candidates.push_back(Constructor);
  if (const FunctionDecl *Constructor = pickOverload(Out, Candidates, Args)) {
    callFunction(Out, Constructor, Dest, Args);
    return;
  }
  for (const Expr *Arg : Args)
    Out.escape(Arg, /*Mutable=*/true);
  Out.compute(Dest, {Args.empty() ? Origin::Initial : Origin::Unknown});
}

static void constructContainer(Emitter &Out, const Place &Dest, TypeKind Kind,
                               Exprs Args) {
  Out.emit(Opcode::Clear, Dest);
  for (const Expr *Arg : Args) {
    const Place From = Out.place(Arg);
    const TypeKind Given = Out.kindOf(Arg);
    if (!From || Given == TypeKind::Untracked)
      continue;
    if (Given == TypeKind::Pointer && Args.size() >= 2 &&
        Out.isTracked(Args[0]))
      Out.store(Dest / Element, From / Pointee);
    else if (isContainerHandle(Given) && Args.size() == 1)
      Out.store(Dest, From / Pointee);
    else if (isContainer(Given) && (Args.size() == 1 || isMap(Kind)))
      Out.store(Dest, Out.operand(Arg));
    else
      Out.store(Dest / Element, Arg);
  }
}

/// The sequence that \p Start is the data() or the begin() of, if any.
static Place sequenceAt(Emitter &Out, const Expr *Start) {
  const auto *Call =
      dyn_cast<CXXMemberCallExpr>(Start->IgnoreUnlessSpelledInSource());
  if (!Call || !isOneOf(nameOf(Call->getMethodDecl()), {"data", "begin"}))
    return {};
  const Expr *Object = Call->getImplicitObjectArgument();
  return Out.kindOf(Object) == TypeKind::Sequence ? Out.place(Object) : Place();
}

static void spanOneValue(Emitter &Out, const Place &Dest, const Place &Value) {
  const Place List = Out.temporary();
  Out.store(List / Element, Value);
  Out.emit(Opcode::Bind, Dest, List);
}

static void constructSpan(Emitter &Out, const Place &Dest, Exprs Args) {
  const TypeKind Given = Out.kindOf(Args[0]);
  const Place From = Out.place(Args[0]);
  if (!From || isContainerHandle(Given)) {
    Out.store(Dest, From);
  } else if (isContainer(Given)) {
    Out.emit(Opcode::Bind, Dest, From);
  } else if (const Place Whole = sequenceAt(Out, Args[0])) {
    Out.emit(Opcode::Bind, Dest, Whole);
  } else if (Given == TypeKind::Pointer) {
    Out.escape(Args[0]);
    Out.compute(Dest, {Origin::Unknown});
  } else {
    // The facts have a copy, but the span refers to the original.
    spanOneValue(Out, Dest, From);
    Out.use(UseKind::Escape, Out.takeAddress(From));
  }
}

static void constructOwner(Emitter &Out, const Place &Dest, QualType Type,
                           Exprs Args) {
  // A shared pointer's deleter is not part of its type, and may do anything.
  if (className(Type) == "shared_ptr" && Args.size() > 1)
    for (const Expr *Arg : Args)
      Out.escape(Arg);

  // A module holder passes on all but a pointer to its own module.
  const bool IsHolder =
      !isOneOf(className(Type), {"unique_ptr", "shared_ptr", "intrusive_ptr"});
  const bool TakesPointer =
      Args.size() == 1 &&
      (Args[0]->getType()->isNullPtrType() ||
       (className(Args[0]->getType()) == "shared_ptr" &&
        Out.U.AST.hasSameType(heldType(Args[0]->getType()), heldType(Type))));
  if (!IsHolder || TakesPointer) {
    if (!Args.empty())
      noteAdoption(Out, Args[0]);
    Out.store(Dest, Args.empty() ? Out.empty() : Out.operand(Args[0]));
    return;
  }
  Out.emit(Opcode::New, Dest);
  constructAt(Out, Dest / Pointee, heldType(Type), Args);
}

static void constructTuple(Emitter &Out, const Place &Dest, QualType Type,
                           Exprs Args) {
  const SmallVector<QualType, 4> Members = typeArguments(Type);
  if (Args.size() == 1 && Members.size() != 1)
    return Out.initialise(Dest, Type, Args[0]);
  if (Args.size() != Members.size()) {
    for (const Expr *Arg : Args)
      Out.escape(Arg);
    Out.store(Dest, Args.empty() ? Out.empty() : Operand());
    return;
  }
  for (auto [Index, Member, Arg] : enumerate(Members, Args)) {
    const Place Slot = Dest / Out.U.P.tupleMember(Index);
    if (Member->isReferenceType())
      Out.initialise(Slot, Member, Arg);
    else
      constructAt(Out, Slot, Member, Arg);
  }
}

static void box(Emitter &Out, const Place &Dest, Exprs Args) {
  SmallVector<Place, 2> Contents;
  for (const Expr *Arg : Args) {
    if (Out.isTracked(Arg) && Out.place(Arg))
      Contents.push_back(Out.place(Arg));
    // The box and the list share their entries from now on.
    if (const TypeKind Kind = Out.kindOf(Arg);
        Kind == TypeKind::SharedSequence || Kind == TypeKind::SharedMap)
      Out.escape(Arg);
  }
  if (Contents.empty())
    Out.emit(Opcode::Clear, Dest);
  else if (Args.size() == 1 && Out.kindOf(Args[0]) == TypeKind::Tensor)
    Out.store(Dest, Args[0]);
  else
    Out.compute(Dest, {Origin::Operator, Aliasing::View}, Contents);
}

void constructAt(Emitter &Out, const Place &Dest, QualType Type, Exprs Args) {
  const TypeKind Kind = Out.kindOf(Type);
  noteHeapObject(Out, Type, Args);
  if (Kind == TypeKind::Untracked) {
    for (const Expr *Arg : Args)
      Out.escape(Arg);
    if (!isThread(Type))
      noteKeptCallables(Out, Args);
    return;
  }
  if (Kind == TypeKind::Buffer)
    return constructBuffer(Out, Dest, Type, Args);
  if (Args.size() == 1 &&
      (Out.U.AST.hasSameUnqualifiedType(Type, Args[0]->getType()) ||
       Type->isPointerType())) {
    Out.store(Dest, Args[0]);
    return;
  }
  if (Kind == TypeKind::Owner)
    return constructOwner(Out, Dest, Type, Args);
  if (Kind == TypeKind::Record) {
    noteDestructor(Out, Type, Dest);
    return constructRecord(Out, Dest, Type->getAsCXXRecordDecl(), Args);
  }
  if (Kind == TypeKind::SharedSequence || Kind == TypeKind::SharedMap) {
    Out.emit(Opcode::New, Dest);
    return constructContainer(Out, Dest / Pointee, Kind, Args);
  }
  if (Kind == TypeKind::Settings) {
    Out.store(Dest, modelSettings(Out, Args));
    return;
  }
  if (Kind != TypeKind::Module && Kind != TypeKind::Opaque &&
      (Args.empty() || (Args.size() == 1 && Out.operand(Args[0]).Empty))) {
    Out.emit(Opcode::Clear, Dest);
    return;
  }

  switch (Kind) {
  case TypeKind::Sequence:
  case TypeKind::Map:
    return constructContainer(Out, Dest, Kind, Args);
  case TypeKind::Module:
    return isCompiledModel(classOf(Type))
               ? constructCompiledModel(Out, Dest, Type, Args)
               : constructModule(Out, Dest, Type, Args);
  case TypeKind::Span:
    return constructSpan(Out, Dest, Args);
  case TypeKind::Tuple:
    return constructTuple(Out, Dest, Type, Args);
  case TypeKind::Boxed:
    return box(Out, Dest, Args);
  case TypeKind::Optional:
    if (Out.kindOf(Args[0]) == TypeKind::Optional)
      Out.store(Dest, Args[0]);
    else
      constructAt(Out, Dest, heldType(Type), Args);
    return;
  case TypeKind::Pointer:
    if (className(Type) == "reference_wrapper")
      Out.initialise(Dest, Out.U.AST.getLValueReferenceType(Type), Args[0]);
    else
      Out.store(Dest, Args[0]);
    return;
  case TypeKind::Address:
  case TypeKind::Tensor:
  case TypeKind::Callable:
    if (Args.size() == 1 && Out.kindOf(Args[0]) == Kind) {
      Out.store(Dest, Args[0]);
      return;
    }
    [[fallthrough]];
  default:
    Out.compute(Dest, {Origin::Unknown});
    for (const Expr *Arg : Args)
      Out.escape(Arg);
  }
}

/// Where the object that \p E constructs lives, so that `this` is right.
static Place destinationOf(Emitter &Out, const CXXConstructExpr *E) {
  if (const VarDecl *Var = Out.Shape.Initialises.lookup(E);
      Var && Var->hasLocalStorage())
    return Out.placeOf(Var);
  if (const Expr *New = Out.Shape.AllocatedBy.lookup(E)) {
    const Place Owner = allocateByHand(Out, E->getType());
    Out.setOperand(New, Owner);
    return Owner / Pointee;
  }
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Out.Definition))
    for (const CXXCtorInitializer *Init : Constructor->inits())
      if (ignoreTemporaries(Init->getInit()) == E &&
          !(Init->isMemberInitializer() &&
            Init->getMember()->getType()->isReferenceType()))
        return Init->isAnyMemberInitializer()
                   ? Out.placeOf(Out.receiver(), Init->getAnyMember())
                   : Out.receiver();
  return Out.temporary();
}

/// Whether a copy of such a value can stand in its original's place.
static bool isHandle(TypeKind Kind) {
  return Kind == TypeKind::Tensor || Kind == TypeKind::Owner ||
         Kind == TypeKind::Pointer || Kind == TypeKind::Settings ||
         Kind == TypeKind::Boxed || isContainerHandle(Kind);
}

Operand lowerConstruction(Emitter &Out, const CXXConstructExpr *E) {
  const CXXConstructorDecl *Constructor = E->getConstructor();
  const SmallVector<const Expr *, 4> Args = writtenArguments(E);
  const TypeKind Kind = Out.kindOf(E);
  const QualType Type = E->getType();
  const llvm::SaveAndRestore Blamed(Out.Blame, doubtAbout(Constructor));
  noteStreamUse(Out, Constructor);
  if (Out.Shape.AllocatedBy.contains(E) || className(Type).ends_with("_ptr"))
    noteHeapObject(Out, Type, Args);
  noteSlicing(Out, Type, Args);
  noteSpecialMembers(Out, E, Args);
  if (readsGradMode(Constructor))
    Out.use(UseKind::ReadGradMode);
  if (isThread(Type) && startThread(Out, Args))
    return {};
  if (Type->isArrayType() && Out.U.relevanceOf(Constructor))
    Out.use(UseKind::Unfollowed);
  if (Kind == TypeKind::Guard || Type->isArrayType())
    return {};

  if (Kind == TypeKind::Buffer && Constructor->isMoveConstructor())
    return Out.operand(Args[0]);
  if (Kind == TypeKind::Buffer && Args.empty())
    return Out.empty();
  if (Kind == TypeKind::Buffer) {
    const Place Made = Out.temporary();
    constructBuffer(Out, Made, Type, Args);
    return Made;
  }

  const bool Copies = Constructor->isCopyOrMoveConstructor();
  const bool IsUsers =
      !isLibrary(Constructor) &&
      (Kind == TypeKind::Record || Kind == TypeKind::Untracked) &&
      !(Copies && Constructor->isDefaulted());
  if (Kind == TypeKind::Untracked) {
    noteDestructor(Out, Type, {});
    if (IsUsers)
      callFunction(Out, Constructor, {}, Args);
    else if (Copies && Out.operand(Args[0]).Empty)
      return Out.operand(Args[0]);
    else
      constructAt(Out, {}, Type, Args);
    return {};
  }
  if (Copies && !IsUsers && (isHandle(Kind) || E->isElidable()))
    return Out.operand(Args[0]);
  if (E->getConstructionKind() != CXXConstructionKind::Complete &&
      Kind == TypeKind::Module)
    return Out.receiver();
  if (!IsUsers && Kind != TypeKind::Settings && Kind != TypeKind::Record &&
      Kind != TypeKind::Module && Kind != TypeKind::Opaque &&
      !isContainerHandle(Kind) &&
      (Args.empty() ? Kind != TypeKind::Owner || isStd(Constructor)
                    : Args.size() == 1 && Out.operand(Args[0]).Empty))
    return Out.empty();

  const Place Dest = destinationOf(Out, E);
  if (IsUsers)
    noteDestructor(Out, Type,
                   Out.Shape.Initialises.contains(E) ? Place() : Dest);
  if (IsUsers && Constructor->isTrivial())
    Out.emit(Opcode::Clear, Dest);
  else if (IsUsers)
    callFunction(Out, Constructor, Dest, Args);
  else if (Copies)
    Out.store(Dest, Args[0]);
  else if (Kind == TypeKind::Span && Args.size() == 1 && Out.place(Args[0]) &&
           Out.kindOf(Args[0]) == TypeKind::Tensor &&
           !Out.U.Loans.trace(Out.Definition, E).goesAnywhere())
    spanOneValue(Out, Dest, Out.place(Args[0]));
  else
    constructAt(Out, Dest, Type, Args);
  return Dest;
}

} // namespace tensorlife
