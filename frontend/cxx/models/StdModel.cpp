//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The standard library's pointers, wrappers and utilities.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace tensorlife {

static Operand swap(Emitter &Out, const Operand &A, const Operand &B) {
  if (A.Empty || B.Empty) {
    Out.emit(Opcode::Clear, A.Empty ? B.Where : A.Where);
    return {};
  }
  const Place Saved = Out.temporary();
  Out.store(Saved, A.Where);
  Out.store(A.Where, B.Where);
  Out.store(B.Where, Saved);
  return {};
}

static bool isOfElementsView(const Decl *D) {
  const auto *Class = dyn_cast<CXXRecordDecl>(D->getDeclContext());
  return Class && (nameOf(Class) == "elements_view" || isOfElementsView(Class));
}

/// Methods and operators of an iterator, a smart pointer or a reference.
static Modelled pointerCall(Emitter &Out, const CallSite &C, const Expr *Self,
                            const Place &Pointer) {
  const Place Target = Pointer / Pointee;
  if (C.Operator == OO_Equal) {
    Out.assign(Self, Target, C.Args[0]);
    return Operand(Pointer);
  }
  if (C.Name == "reset") {
    if (C.Args.empty()) {
      Out.emit(Opcode::Clear, Pointer);
    } else {
      noteAdoption(Out, C.Args[0]);
      Out.assign(Self, Pointer, C.Args[0]);
    }
    return Operand();
  }
  if (C.Name == "release" && className(Self->getType()) == "unique_ptr") {
    const Place Raw = Out.temporary();
    Out.store(Raw, Pointer);
    Out.emit(Opcode::Clear, Pointer);
    // The object now lasts for as long as code that we may not see wants.
    if (Out.U.Types.involvesTorch(Self->getType()))
      Out.use(UseKind::Escape, Raw);
    return Operand(Raw);
  }
  if (isOneOf(C.Name, {"use_count", "unique", "expired"}))
    Out.use(UseKind::Metadata, Pointer).Accesses = Access::Identity;
  if (!Out.isTracked(C.E)) {
    // Comparing iterators needs their container.
    Out.read(UseKind::Count,
             Out.kindOf(Self) == TypeKind::Pointer ? Target : Pointer);
    return Operand();
  }
  if (C.Operator == OO_Star || C.Operator == OO_Subscript ||
      (className(Self->getType()).contains_insensitive("reference") &&
       Out.kindOf(C.E) != TypeKind::Pointer))
    return Operand(Target);
  if (C.Operator != OO_None && C.Operator != OO_Arrow)
    Out.use(UseKind::Entries, Target);
  // A view of a map's values stands for its iterators, but not for its base.
  const bool Forwards = isOfElementsView(C.Callee)
                            ? isOneOf(C.Name, {"begin", "end"})
                            : isOneOf(C.Name, {"get", "ptr", "lock", "base"});
  if (C.Operator != OO_None || Forwards)
    return Operand(Pointer);
  return std::nullopt;
}

static Modelled optionalCall(Emitter &Out, const CallSite &C) {
  if (C.Operator == OO_Star || C.Name == "value")
    return Operand(C.Object);
  if (C.Operator == OO_Arrow)
    return Operand(Out.addressOf(C.Object));
  if (C.Name == "reset") {
    Out.emit(Opcode::Clear, C.Object);
    return Operand();
  }
  if (C.Name == "emplace") {
    Out.emit(Opcode::Clear, C.Object);
    constructAt(Out, C.Object, heldType(C.ObjectType), C.Args);
    return Operand(C.Object);
  }
  if (C.Name == "value_or") {
    const Place Either = Out.temporary();
    Out.store(Either, C.Object);
    Out.store(Either, C.Args[0]);
    return Operand(Either);
  }
  Out.read(UseKind::Count, C.Object);
  return Operand();
}

static Modelled methodCall(Emitter &Out, const CallSite &C) {
  if (C.Name == "swap" && C.Args.size() == 1 && Out.place(C.Args[0]) &&
      Out.isTracked(C.Args[0])) {
    Operand Self = C.Object;
    Self.Empty = Out.operand(C.Receiver).Empty;
    return swap(Out, Self, Out.operand(C.Args[0]));
  }
  switch (Out.kindOf(C.ObjectType)) {
  case TypeKind::Pointer:
  case TypeKind::Owner:
    return pointerCall(Out, C, C.Receiver, C.Object);
  case TypeKind::Optional:
    return optionalCall(Out, C);
  case TypeKind::Callable:
    return isa<CXXConversionDecl>(C.Callee) ? Modelled(Operand())
                                            : std::nullopt;
  case TypeKind::Record:
    // An entry of a c10::Dict or an OrderedDict.
    if (C.Name == "key")
      return Operand();
    if (C.Name == "value" || C.Operator == OO_Star)
      return Operand(C.Object / MapValue);
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

static Modelled get(Emitter &Out, const CallSite &C) {
  const Expr *Whole = C.Args[0];
  const TemplateArgument &Which =
      C.Callee->getTemplateSpecializationArgs()->get(0);
  if (!Out.place(Whole) || Which.getKind() != TemplateArgument::Integral)
    return std::nullopt;
  if (Out.kindOf(Whole) == TypeKind::Sequence)
    return Operand(Out.place(Whole) / Element);
  if (Out.kindOf(Whole) != TypeKind::Tuple)
    return std::nullopt;
  const unsigned Index = Which.getAsIntegral().getZExtValue();
  const Place Member = Out.place(Whole) / Out.U.P.tupleMember(Index);
  if (!Out.isTracked(C.E))
    Out.read(UseKind::Metadata, Member);
  return Operand(typeArguments(Whole->getType())[Index]->isReferenceType()
                     ? Member / Pointee
                     : Member);
}

/// The free functions on a variant that counts as an optional tensor.
static Modelled variantCall(Emitter &Out, const CallSite &C) {
  const bool ByPointer = C.Name == "get_if";
  const QualType Given = C.Args[0]->getType();
  const QualType Variant = ByPointer ? Given->getPointeeType() : Given;
  const Place Held = ByPointer ? Out.pointee(C.Args[0]) : Out.place(C.Args[0]);
  if (!Held || className(Variant) != "variant" ||
      Out.kindOf(Variant) != TypeKind::Optional)
    return std::nullopt;
  Out.read(UseKind::Count, Held);
  if (!Out.U.Types.involvesTorch(C.E->getType()))
    return Out.unknownResult(C.E);
  return Operand(ByPointer ? Out.addressOf(Held) : Held);
}

static Modelled utility(Emitter &Out, const CallSite &C) {
  const QualType Result = C.E->getType();
  if (C.Name == "make_shared" && !Out.isTracked(C.E))
    noteHeapObject(Out, heldType(Result), C.Args);
  if (Out.isTracked(C.E) &&
      isOneOf(C.Name, {"make_tuple", "make_pair", "tie", "forward_as_tuple",
                       "make_optional", "make_unique", "make_shared"})) {
    const bool Owns = Out.kindOf(C.E) == TypeKind::Owner;
    const Place Made = Owns ? Out.allocate() : Out.temporary();
    constructAt(Out, Owns ? Made / Pointee : Made,
                Owns ? heldType(Result) : Result, C.Args);
    return Operand(Made);
  }
  if (C.Args.empty())
    return std::nullopt;

  Operand First = Out.operand(C.Args[0]);
  if (C.Args.size() == 1 && isOneOf(C.Name, {"move", "forward", "as_const"})) {
    First.Moved |= C.E->isXValue();
    return First;
  }
  if (isOneOf(C.Name, {"get", "get_if", "holds_alternative"}))
    if (const Modelled Result = variantCall(Out, C))
      return Result;
  if (C.Name == "get")
    return get(Out, C);
  if (!First || !Out.isTracked(C.Args[0]))
    return std::nullopt;
  if (isOneOf(C.Name, {"addressof", "ref", "cref"}))
    return Operand(Out.takeAddress(First.Where));
  if (C.Name == "back_inserter")
    return Operand(Out.addressOf(First.Where / Element));
  if (C.Name == "next" || C.Name == "prev")
    Out.use(UseKind::Entries, First.Where / Pointee);
  if (isOneOf(C.Name, {"next", "prev", "static_pointer_cast",
                       "dynamic_pointer_cast", "make_move_iterator"}))
    return First;
  if (C.Name == "swap" && Out.place(C.Args[1]))
    return swap(Out, First, Out.operand(C.Args[1]));
  if (C.Name == "exchange") {
    const Place Old = Out.temporary();
    Out.store(Old, First.Where);
    Out.store(First.Where, C.Args[1]);
    return Operand(Old);
  }
  return std::nullopt;
}

Modelled modelStdCall(Emitter &Out, const CallSite &C) {
  if (C.Object && C.Name == "shared_from_this" && Out.isTracked(C.E))
    return Operand(Out.takeAddress(C.Object));
  if (C.Receiver)
    return C.Object ? methodCall(Out, C) : std::nullopt;
  if (C.Operator != OO_None && C.Operator != OO_LessLess) {
    const Expr *Left = C.Args[0];
    const TypeKind Kind = Out.kindOf(Left);
    if ((Kind == TypeKind::Pointer || Kind == TypeKind::Owner) &&
        Out.place(Left))
      return pointerCall(Out, C, Left, Out.place(Left));
  }
  return isStd(C.Callee) ? utility(Out, C) : std::nullopt;
}

} // namespace tensorlife
