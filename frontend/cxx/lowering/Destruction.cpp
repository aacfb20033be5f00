//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers the end of an object: its destructors, and its deletion.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

void destroy(Emitter &Out, const Place &Object, QualType Type) {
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

static bool hasVirtualDestructor(const CXXRecordDecl *Class) {
  const CXXDestructorDecl *Destructor =
      Class && Class->hasDefinition() ? Class->getDestructor() : nullptr;
  return Destructor && Destructor->isVirtual();
}

void lowerDeletion(Emitter &Out, const CXXDeleteExpr *E) {
  const Place Pointer = Out.place(E->getArgument());
  if (!Pointer)
    return;
  const QualType Type = E->getDestroyedType();
  const bool IsVirtual = hasVirtualDestructor(classOf(Type));
  // The destructors come second, since they are no use of the live object.
  Out.use(UseKind::Free, Pointer).IsVirtual = IsVirtual;
  if (!IsVirtual && !Type.isNull())
    destroy(Out, Pointer / Pointee, Type);
  Out.emit(Opcode::Clear, Pointer);
}

/// Whether deleting a \p Type is the only way to free its raw memory. A base
/// from a library may well hand the object to an owner.
static bool isPlainOwner(Emitter &Out, QualType Type) {
  const CXXRecordDecl *Class = classOf(Type);
  return Out.kindOf(Type) == TypeKind::Record &&
         !Out.U.Types.involvesTorch(Type) && !isLibrary(Class) &&
         Class->forallBases(
             [](const CXXRecordDecl *Base) { return !isLibrary(Base); });
}

Place allocateByHand(Emitter &Out, QualType Type) {
  Instruction &New = Out.emit(Opcode::New, Out.temporary());
  if (isPlainOwner(Out, Type))
    New.Accesses = Access::Identity;
  return New.Dest;
}

void noteAdoption(Emitter &Out, const Expr *Source) {
  // As far as this fact goes, the right destructor runs.
  if (Source->getType()->isPointerType() && Out.place(Source) &&
      !Out.U.Types.involvesTorch(Source->getType()))
    Out.use(UseKind::Adopt, Out.place(Source)).IsVirtual = true;
}

/// The class that the plain or the unique pointer \p T points to.
static const CXXRecordDecl *pointeeClassOf(QualType T) {
  if (T->isPointerType())
    return classOf(T->getPointeeType());
  return className(T) == "unique_ptr" &&
                 className(typeArguments(T).back()) == "default_delete"
             ? classOf(heldType(T))
             : nullptr;
}

void noteSlicing(Emitter &Out, QualType Holder, Exprs Args) {
  if (Args.size() != 1 || !classOf(Holder))
    return;
  if (isOneOf(className(Holder), {"vector", "deque", "list"}))
    Holder = heldType(Holder);
  const CXXRecordDecl *Base =
      classOf(Holder) ? pointeeClassOf(Holder) : nullptr;
  const CXXRecordDecl *Derived =
      Base && !isBroken(Args[0])
          ? pointeeClassOf(Args[0]->IgnoreParenImpCasts()->getType())
          : nullptr;
  if (Derived && Derived->hasDefinition() && Derived->isDerivedFrom(Base) &&
      !hasVirtualDestructor(Base))
    Out.read(UseKind::Adopt, Out.place(Args[0]));
}

/// Whether \p E is a temporary that frees raw memory when its statement ends.
static bool isTemporaryOwner(Emitter &Out, const Expr *E) {
  const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E->IgnoreParens());
  if (!Temporary || Out.kindOf(E) != TypeKind::Record ||
      Out.U.Types.involvesTorch(E->getType()) || !Out.place(E) ||
      E->getType().isConstQualified())
    return false;
  const CXXDestructorDecl *Destructor = classOf(E->getType())->getDestructor();
  return Destructor && Out.U.relevanceOf(Destructor) == UnitSurvey::Relevant;
}

Place callAndDestroy(Emitter &Out, const CallSite &C, bool Virtual) {
  SmallVector<const Expr *, 1> Owners;
  // A temporary outlasts a call that is not its whole statement.
  if (Out.Shape.isDiscarded(C.E))
    for (const Expr *Part :
         llvm::concat<const Expr *const>(Exprs(C.Receiver), C.Args))
      if (Part && isTemporaryOwner(Out, Part))
        Owners.push_back(Part);
  // Only a variable's stores are told apart by their order.
  for (const Expr *Owner : Owners) {
    const Place Home = Out.variable(Storage::Local);
    Out.store(Home, Out.place(Owner));
    Out.setOperand(Owner, Home);
  }
  const Place Result = callFunction(
      Out, C.Callee,
      is_contained(Owners, C.Receiver) ? Out.place(C.Receiver) : C.Object,
      C.Args, Virtual);
  for (const Expr *Owner : llvm::reverse(Owners)) {
    destroy(Out, Out.place(Owner), Owner->getType());
    Out.emit(Opcode::End, Out.place(Owner));
  }
  return Result;
}

} // namespace tensorlife
