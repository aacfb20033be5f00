//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The standard library's pointers, wrappers, utilities and algorithms.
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

/// Methods and operators of an iterator, a smart pointer or a reference.
static Modelled pointerCall(Emitter &Out, const CallSite &C, const Expr *Self,
                            const Place &Pointer) {
  const Place Target = Pointer / Pointee;
  if (C.Operator == OO_Equal) {
    Out.assign(Self, Target, C.Args[0]);
    return Operand(Pointer);
  }
  if (C.Name == "reset") {
    if (C.Args.empty())
      Out.emit(Opcode::Clear, Pointer);
    else
      Out.assign(Self, Pointer, C.Args[0]);
    return Operand();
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
  if (C.Operator != OO_None || isOneOf(C.Name, {"get", "ptr", "lock", "base"}))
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

/// The container that \p Output appends to, if it is a back_inserter().
static Place appendedTo(Emitter &Out, const Expr *Output) {
  const auto *Call = dyn_cast<CallExpr>(ignoreTemporaries(Output));
  return Call && nameOf(Call->getDirectCallee()) == "back_inserter"
             ? Out.place(Call->getArg(0))
             : Place();
}

namespace {

/// An algorithm that reads or reorders the entries of one range, and keeps
/// none of them.
struct Scan {
  StringRef Name;
  unsigned Iterators;
  unsigned EntriesPerCall; ///< What its predicate takes, if it is given one.
};

} // namespace

static constexpr Scan Scans[] = {
    {"adjacent_find", 2, 2},    {"all_of", 2, 1},     {"any_of", 2, 1},
    {"count_if", 2, 1},         {"find_if", 2, 1},    {"find_if_not", 2, 1},
    {"is_sorted", 2, 2},        {"make_heap", 2, 2},  {"max_element", 2, 2},
    {"min_element", 2, 2},      {"none_of", 2, 1},    {"nth_element", 3, 2},
    {"partial_sort", 3, 2},     {"partition", 2, 1},  {"pop_heap", 2, 2},
    {"push_heap", 2, 2},        {"sort", 2, 2},       {"sort_heap", 2, 2},
    {"stable_partition", 2, 1}, {"stable_sort", 2, 2}};

/// Without a predicate, an operator that is not in sight compares the entries.
static Modelled scan(Emitter &Out, const CallSite &C, const Place &Entry,
                     const Place &Predicate) {
  const Scan *Row =
      llvm::find_if(Scans, [&](const Scan &S) { return S.Name == C.Name; });
  if (Row == std::end(Scans) || !Predicate ||
      C.Args.size() != Row->Iterators + 1)
    return std::nullopt;
  Out.read(UseKind::Entries, Entry);
  Out.loop(Scope::Loop, [&] {
    callWith(Out, {}, Predicate,
             SmallVector<Place, 2>(Row->EntriesPerCall, Entry));
  });
  return Out.isTracked(C.E) ? Out.operand(C.Args[0]) : Operand();
}

static Modelled algorithm(Emitter &Out, const CallSite &C) {
  const Place Entry = Out.kindOf(C.Args[0]) == TypeKind::Pointer
                          ? Out.pointee(C.Args[0])
                          : Place();
  const Expr *Last = C.Args.back();
  const Place Callable =
      Out.kindOf(Last) == TypeKind::Callable ? Out.place(Last) : Place();

  if (const Modelled Scanned = scan(Out, C, Entry, Callable))
    return Scanned;
  if (Callable && C.Args.size() == 3 && C.Name == "for_each") {
    Out.loop(Scope::Loop, [&] { callWith(Out, {}, Callable, Entry); });
    return Operand(Callable);
  }
  if (C.Name == "accumulate" && (Callable || (Entry && C.Args.size() == 3))) {
    noteOperators(Out, C.Args);
    const Place Total = Out.temporary();
    Out.store(Total, C.Args[2]);
    Out.loop(Scope::Loop, [&] {
      if (Callable)
        Out.store(Total, callWith(Out, {}, Callable, {Total, Entry}));
      else
        Out.compute(Total,
                    {Origin::Operator, Aliasing::Copy, ResultShape::Pointwise},
                    {Total, Entry});
    });
    return Operand(Total);
  }
  const bool Transforms =
      C.Name == "transform" && C.Args.size() == 4 && Callable;
  const bool Generates =
      C.Name.starts_with("generate") && C.Args.size() == 3 && Callable;
  if (!Transforms && !Generates &&
      !(isOneOf(C.Name, {"copy", "move"}) && C.Args.size() == 3 && Entry))
    return std::nullopt;
  noteOperators(Out, C.Args);
  const Expr *Output = C.Args[Generates ? 0 : 2];
  const Place Growing = appendedTo(Out, Output);
  Out.loop(Scope::Loop, [&] {
    const Place Result = Callable ? callWith(Out, {}, Callable, Entry) : Entry;
    if (!Out.isTracked(Output))
      return;
    if (Instruction *Copy = Out.store(
            Growing ? Growing / Element : Out.pointee(Output), Result))
      Copy->Appends = bool(Growing);
  });
  return Out.operand(Output);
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
  if (C.Name == "get")
    return get(Out, C);
  if (!First || !Out.isTracked(C.Args[0]))
    return algorithm(Out, C);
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
  if (C.Name == "invoke" && Out.kindOf(C.Args[0]) == TypeKind::Callable) {
    SmallVector<Place> Args;
    for (const Expr *Arg : drop_begin(C.Args))
      Args.push_back(Out.place(Arg));
    return Out.resultOf(C.E, callWith(Out, {}, First.Where, Args));
  }
  if (isOneOf(C.Name, {"shuffle", "reverse", "distance"})) {
    Out.use(UseKind::Entries, First.Where / Pointee);
    return Operand();
  }
  return algorithm(Out, C);
}

Modelled modelStdCall(Emitter &Out, const CallSite &C) {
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
