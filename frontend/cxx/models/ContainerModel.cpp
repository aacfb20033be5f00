//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The methods of the standard and c10 containers.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {
namespace {

class ContainerCall {
public:
  ContainerCall(Emitter &Out, const CallSite &C, TypeKind Kind)
      : Out(Out), C(C), Kind(Kind),
        Container(isContainerHandle(Kind) ? C.Object / Pointee : C.Object),
        Entry(Container / Element),
        Held(isMap(Kind) ? Entry / MapValue : Entry) {}

  Modelled lower();

private:
  Operand access(UseKind How, const Place &Where, VariableId Key = {});
  Operand subscript();
  Operand add();
  void append(const Place &Dest, const Place &Built, VariableId Key);
  bool isLastIndex(const Expr *Index) const;
  bool picksSmallView() const;

  Emitter &Out;
  const CallSite &C;
  const TypeKind Kind;
  const Place Container, Entry, Held;
};

} // namespace

Operand ContainerCall::access(UseKind How, const Place &Where, VariableId Key) {
  Out.use(How, Container).Key = Key;
  if (!Out.isTracked(C.E))
    return {};
  // An iterator, or the proxy that a c10::List gives for a reference.
  const bool Indirect =
      !C.E->isGLValue() && Out.kindOf(C.E) == TypeKind::Pointer;
  if (Indirect)
    return Out.addressOf(Where);
  if (!picksSmallView())
    return Where;
  Operation Op{Origin::Operator, Aliasing::View};
  Op.Narrows = Op.MayBeOperand = true;
  const SiteId Site = siteOf(Out, C.E);
  Instruction &View = Out.compute(Out.temporary(), Op, Where);
  View.Source = Site;
  return View.Dest;
}

/// Whether the call reads one certain piece of a tensor that has been split.
bool ContainerCall::picksSmallView() const {
  return Out.kindOf(C.E) == TypeKind::Tensor && Out.Shape.isOnlyRead(C.E) &&
         (C.Args.empty() || constantOf(Out, C.Args[0]) ||
          isLastIndex(C.Args[0])) &&
         isListOfSmallViews(Out, C.Receiver,
                            C.Args.empty() ? std::nullopt
                                           : constantOf(Out, C.Args[0]));
}

bool ContainerCall::isLastIndex(const Expr *Index) const {
  const auto *Minus = dyn_cast<BinaryOperator>(Index->IgnoreParenImpCasts());
  if (!Minus || Minus->getOpcode() != BO_Sub ||
      constantOf(Out, Minus->getRHS()) != 1)
    return false;
  const auto *Count =
      dyn_cast<CXXMemberCallExpr>(Minus->getLHS()->IgnoreParenImpCasts());
  return Count && nameOf(Count->getMethodDecl()) == "size" &&
         namedValue(Count->getImplicitObjectArgument()) ==
             namedValue(C.Receiver);
}

Operand ContainerCall::subscript() {
  const VariableId Key = Out.keyOf(C.Args[0]);
  if (Out.Shape.isAssignedTo(C.E)) {
    Out.AssignedKeys[C.E] = Key;
    return access(UseKind::Count, Held);
  }
  // Each use of such a reference is a look-up of its own.
  if (const VarDecl *Alias = Out.Shape.Binds.lookup(C.E);
      Alias && Key && isMap(Kind) && C.Operator == OO_Subscript &&
      !Out.Shape.isModified(namedValue(C.Args[0]))) {
    Out.KeyedEntries[Alias] = {Container, Key};
    return access(UseKind::Count, Held);
  }
  if (isLastIndex(C.Args[0]))
    return access(UseKind::Back, Held);
  return access(Key ? UseKind::Keyed : UseKind::Entries, Held, Key);
}

void ContainerCall::append(const Place &Dest, const Place &Built,
                           VariableId Key) {
  // A map only grows if its keys do.
  Instruction &Copy = Out.emit(Opcode::Copy, Dest, Built);
  Copy.Appends = !isMap(Kind) || Key;
  Copy.AtFront = C.Name.ends_with("_front");
  Copy.Key = Key;
}

Operand ContainerCall::add() {
  Exprs Args = C.Args;
  const bool Positioned =
      Args.size() > 1 && Out.kindOf(Args[0]) == TypeKind::Pointer &&
      isOneOf(C.Name, {"insert", "emplace", "emplace_hint"}) &&
      !(isMap(Kind) && Out.kindOf(Args[1]) == TypeKind::Pointer);
  if (Positioned)
    Args = Args.drop_front();

  const QualType Type = heldType(C.ObjectType);
  const Place Built = Out.temporary();
  VariableId Key;
  if (Args.size() == 2 && Out.kindOf(Args[0]) == TypeKind::Pointer &&
      Out.kindOf(Args[1]) == TypeKind::Pointer) {
    Out.store(Built, Out.pointee(Args[0]));
    append(Entry, Built, {});
  } else if (Args.size() == 1 &&
             className(Args[0]->getType()) == "initializer_list") {
    append(Entry, Out.place(Args[0]) / Element, {});
  } else if (isMap(Kind) && Args.size() == 1) {
    Out.store(Built, Args[0]);
    const auto *Pair = dyn_cast<CXXConstructExpr>(ignoreTemporaries(Args[0]));
    if (Pair && Pair->getNumArgs() == 2)
      Key = Out.keyOf(Pair->getArg(0));
    append(Entry, Built, Key);
  } else if (isMap(Kind) && !Args.empty()) {
    constructAt(Out, Built, Type, Args.drop_front());
    Key = Out.keyOf(Args[0]);
    append(Held, Built, Key);
  } else {
    constructAt(Out, Built, Type, Args);
    append(Entry, Built, {});
  }

  if (Out.Shape.isDiscarded(C.E))
    return {};
  if (isMap(Kind))
    Out.use(Key ? UseKind::Keyed : UseKind::Entries, Container).Key = Key;
  else if (C.E->isGLValue())
    Out.use(C.Name.ends_with("_front") ? UseKind::Front : UseKind::Back,
            Container);
  if (C.E->isGLValue())
    return Held;
  if (Out.kindOf(C.E) == TypeKind::Pointer)
    return Out.addressOf(Entry);
  if (Out.kindOf(C.E) != TypeKind::Tuple)
    return {};
  const Place Inserted = Out.temporary();
  Out.emit(Opcode::Bind, Inserted / MapKey, Entry);
  return Inserted;
}

Modelled ContainerCall::lower() {
  const StringRef Name = C.Name;
  // Keys are not followed, and a block may be freed through its key.
  if (isMap(Kind) && !C.Args.empty() &&
      Out.kindOf(C.Args[0]) == TypeKind::Address)
    Out.escape(C.Args[0]);
  // A tensor as a key stands for its handle, and not for its contents.
  if ((isMap(Kind) || className(C.ObjectType).ends_with("set")) &&
      !C.Args.empty() && Out.place(C.Args[0]) &&
      llvm::is_contained({TypeKind::Tensor, TypeKind::Boxed},
                         Out.kindOf(C.Args[0])))
    Out.use(UseKind::Metadata, Out.place(C.Args[0])).Accesses =
        Access::Identity;
  // A node brings along the references to its entry.
  if (!C.Args.empty() &&
      className(C.Args.back()->getType()).contains_insensitive("node_handle"))
    return std::nullopt;
  if (isOneOf(Name, {"push_back", "emplace_back", "push_front", "emplace_front",
                     "push", "emplace", "insert", "try_emplace", "emplace_hint",
                     "insert_or_assign"}))
    return add();
  if (C.Operator == OO_Subscript || isOneOf(Name, {"at", "get"}))
    return subscript();
  // An iterator that moves on from the last entry reports that itself.
  if (isOneOf(Name, {"back", "rbegin", "crbegin"}) ||
      (Name == "top" && className(C.ObjectType) == "stack"))
    return access(UseKind::Back, Entry);
  if (Name == "front")
    return access(UseKind::Front, Entry);
  if (isOneOf(Name, {"top", "begin", "cbegin", "rend", "crend", "data", "find",
                     "lower_bound", "upper_bound"}))
    return access(UseKind::Entries, Entry);
  if (isOneOf(Name, {"end", "cend", "size", "empty", "capacity"}))
    return access(UseKind::Count, Entry);
  if (isOneOf(Name, {"count", "contains"}))
    return access(UseKind::Entries, Entry);
  if (isOneOf(Name, {"pop_back", "pop_front", "pop", "erase"}))
    return access(UseKind::Remove, Entry);
  if (isOneOf(Name, {"reserve", "shrink_to_fit"}))
    return Operand();
  if (Name == "vec" || (Kind == TypeKind::Span &&
                        isOneOf(Name, {"slice", "subspan", "first", "last"})))
    return Operand(Name == "vec" ? Container : C.Object);

  if (Name == "keys" && !Out.isTracked(C.E))
    return access(UseKind::Entries, Entry);
  if (Name == "values" && Kind == TypeKind::Map) {
    Out.use(UseKind::Entries, Container);
    const Place List = Out.temporary();
    Out.store(List / Element, Held);
    return Operand(List);
  }

  if (Name == "clear" ||
      (Name == "resize" && constantOf(Out, C.Args[0]) == 0)) {
    Out.emit(Opcode::Clear, Container);
    return Operand();
  }
  if (isOneOf(Name, {"resize", "assign", "fill", "set"})) {
    Out.use(Name == "set" ? UseKind::Count : UseKind::Remove, Container);
    if (const Expr *Last = C.Args.back(); Out.kindOf(Last) == TypeKind::Pointer)
      Out.store(Entry, Out.pointee(Last));
    else if (Out.isTracked(Last))
      Out.store(Name == "assign" && C.Args.size() == 1 ? Container : Entry,
                Last);
    return Operand();
  }
  return std::nullopt;
}

Modelled modelContainerCall(Emitter &Out, const CallSite &C) {
  if (C.Object) {
    const TypeKind Kind = Out.kindOf(C.ObjectType);
    return isContainer(Kind) ? ContainerCall(Out, C, Kind).lower()
                             : std::nullopt;
  }
  // std::begin(c) and its like are the methods under another syntax.
  if (C.Receiver || C.Args.size() != 1 || !isStd(C.Callee) ||
      !isContainer(Out.kindOf(C.Args[0])) || !Out.place(C.Args[0]) ||
      !isOneOf(C.Name, {"begin", "cbegin", "rbegin", "end", "cend", "rend",
                        "size", "empty", "data"}))
    return std::nullopt;
  CallSite Method = C;
  Method.Receiver = Method.Args.pop_back_val();
  Method.Object = Out.place(Method.Receiver);
  Method.ObjectType = Method.Receiver->getType();
  return modelContainerCall(Out, Method);
}

} // namespace tensorlife
