//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests, and what each of their outcomes says of a variable.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

static bool isNumberOrText(StringRef Class) {
  return isOneOf(lastPart(Class), "int float bool str bytes Number");
}

/// Whether a value of the kind \p A is of the class \p Wanted, if that is
/// known.
static std::optional<bool> isInstance(World &W, Atom A, Atom Wanted) {
  if (A.K == Kind::Unknown || A.K == Kind::Opaque || A.K == Kind::Inert)
    return std::nullopt;
  if (Wanted.K == Kind::Class) {
    if (A.K == Kind::Instance &&
        is_contained(W.lineageOf(A.id<ClassDefinition>()),
                     Wanted.id<ClassDefinition>()))
      return true;
    return A.K == Kind::Instance || A.K == Kind::Layer || A.K == Kind::Tensor
               ? std::nullopt
               : std::optional(false);
  }
  if (Wanted.K != Kind::Library)
    return std::nullopt;
  const StringRef Name = W.word(Wanted), Last = lastPart(Name);
  if (Name == "torch.Tensor")
    return A.K == Kind::Instance ? std::nullopt
                                 : std::optional(A.K == Kind::Tensor);
  const bool IsNumberOrText = isNumberOrText(Name);
  const bool IsMapping =
      is_contained({"dict", "Mapping", "MutableMapping"}, Last);
  const bool IsSequence = is_contained({"list", "tuple", "Sequence"}, Last);
  if (!IsNumberOrText && !IsMapping && !IsSequence)
    return std::nullopt;
  if (A.K == Kind::Container &&
      (W.shape(A).Form == Shape::Dictionary || W.shape(A).Form == Shape::Tuple))
    return W.shape(A).Form == Shape::Tuple ? IsSequence && Last != "list"
                                           : IsMapping;
  if (A.K == Kind::Tensor || A.K == Kind::None ||
      (A.K == Kind::Container && !IsSequence && W.shape(A).Form == Shape::List))
    return false;
  return A.isPlain() && !IsNumberOrText && Last != "Sequence"
             ? std::optional(false)
             : std::nullopt;
}

namespace {

/// A test of what kind of value something is.
struct KindTest {
  const Node *Subject = nullptr;
  bool IsNegated = false;
  SmallVector<Atom, 2> Classes = {}; ///< With none, it is a test for None.
  bool AdmitsOthers = false; ///< Values of any other class may pass too.

  bool isForPlainData(World &W) const {
    return !Classes.empty() && all_of(Classes, [&](Atom Class) {
      return Class.K == Kind::Library && isNumberOrText(W.word(Class));
    });
  }

  std::optional<bool> outcomeFor(World &W, Atom A) const {
    if (Classes.empty())
      return A.K == Kind::Unknown || A.K == Kind::Opaque ||
                     A.K == Kind::Inert || A.K == Kind::Library
                 ? std::nullopt
                 : std::optional(A.K == Kind::None);
    std::optional<bool> Outcome = false;
    for (const Atom Class : Classes)
      if (const std::optional<bool> Is = isInstance(W, A, Class);
          Is != false && Outcome != true)
        Outcome = Is;
    return AdmitsOthers && Outcome == false ? std::nullopt : Outcome;
  }
};

} // namespace

static KindTest asKindTest(Lowering &Out, const Node &Test) {
  const SmallVector<const Node *, 3> Parts(
      make_pointer_range((Test.is(Syntax::Call) && Test.child(Syntax::Arguments)
                              ? *Test.child(Syntax::Arguments)
                              : Test)
                             .children()));
  if (Test.is(Syntax::Comparison) && Parts.size() >= 3 &&
      Parts.back()->is(Syntax::None) && Out.text(*Parts[1]).starts_with("is") &&
      all_of(ArrayRef(Parts).drop_front().drop_back(),
             [](const Node *N) { return N->is(Syntax::Token); }))
    return {Parts[0],
            Out.text(Test).substr(Parts[0]->End - Test.Begin).contains("not")};
  if (!Test.is(Syntax::Call) || !Test.child(Syntax::Arguments) || Parts.empty())
    return {};
  const StringRef Callee = Out.text(Test[Role::Function]);
  const bool AsksForMethod =
      Parts.size() == 2 && Callee == "hasattr" &&
      Parts[1]->is(Syntax::String) &&
      isOneOf(Out.text(*Parts[1]).trim("'\""),
              "item tolist detach cpu numpy grad_fn requires_grad");
  if (AsksForMethod || (Parts.size() == 1 && Callee.ends_with("is_tensor")))
    return {Parts[0],
            false,
            {*Out.library("torch.Tensor").T.begin()},
            AsksForMethod};
  if (Parts.size() != 2 || Callee != "isinstance")
    return {};
  KindTest Result{Parts[0]};
  const Node &Classes = Parts[1]->bare();
  auto Add = [&](const Node &N) {
    const Type T = Out.evaluate(N).T;
    append_range(Result.Classes, T.empty() ? Type(Kind::Unknown) : T);
  };
  if (Classes.is(Syntax::Tuple) && Classes.first())
    for_each(Classes.children(), Add);
  else
    Add(Classes);
  return Result;
}

void Lowering::noteTested(const Node &Test) {
  for (const Node &Part : Test.subtree()) {
    if (!Of || !Part.is(Syntax::Name))
      continue;
    const StringRef Name = text(Part);
    const auto *const Parameter = find_if(
        Def.Parameters, [&](const auto &Each) { return Each.Name == Name; });
    // A receiver has the index 0, also in a function that has none.
    const unsigned Index = Parameter - Def.Parameters.begin() + !Def.Owner;
    const bool IsParameter = Parameter != Def.Parameters.end();
    if (!IsParameter || Index != 0)
      F.Statements[Of].Tested.push_back(
          F.Data.add({Name.str(), findLocal(Name) ? F.Text.Begin : Location(),
                      IsParameter ? Index : 0}));
  }
}

void Lowering::assume(const Node &Tensor, const Operation &Known) {
  if (const std::optional<unsigned> Number = findLocal(text(Tensor));
      Number && binding(*Number).T.mayBeTensor()) {
    const Place Cell = cellOf(Locals[*Number]);
    emit(Opcode::Copy, Cell, Cell).Op = Known;
  }
}

static Operation withoutGraph() {
  Operation Known;
  Known.MayCutGraph = true;
  return Known;
}

void Lowering::assumeFalse(const Node &Attribute) {
  const StringRef Name = text(Attribute[Role::Name]);
  if (Name == "is_cuda") {
    Operation OnHost;
    OnHost.Target = Device::Host;
    assume(Attribute[Role::Object], OnHost);
  } else if (Name == "requires_grad" || Name == "grad_fn") {
    assume(Attribute[Role::Object], withoutGraph());
  }
}

void Lowering::branch(const Node &Written, Junction &IfTrue,
                      Junction &IfFalse) {
  if (!Now)
    return;
  const Node &Test = Written.bare();
  if (Test.is(Syntax::Not) && Test.first())
    return branch(*Test.first(), IfFalse, IfTrue);
  if (Test.is(Syntax::Boolean)) {
    Junction Second = junction();
    if (text(Test[Role::Operator]) == "and")
      branch(Test[Role::Left], Second, IfFalse);
    else
      branch(Test[Role::Left], IfTrue, Second);
    arrive(Second);
    if (!Now)
      mentionAll(Test[Role::Right]);
    return branch(Test[Role::Right], IfTrue, IfFalse);
  }

  const KindTest Asked = asKindTest(*this, Test);
  const Value V = evaluate(Asked.Subject ? *Asked.Subject : Test);
  if (!Asked.Subject && V.T.has(Kind::Container))
    measure(V);
  else if (!Asked.Subject)
    read(UseKind::Scalar, V);
  else if (V.Where && !isTemporary(V.Where))
    use(UseKind::Mention, V.Where);
  flushMentions();

  const BlockId Fork = Current;
  const State Before = std::exchange(Now, std::nullopt);
  const Node *Variable = Asked.Subject && Asked.Subject->is(Syntax::Name)
                             ? Asked.Subject
                             : nullptr;
  const std::optional<unsigned> Number =
      Variable ? findLocal(text(*Variable)) : std::nullopt;
  for (const bool Outcome : {true, false}) {
    const bool Holds = Outcome != Asked.IsNegated;
    Type Rest =
        V.T.filtered([&](Atom A) { return Asked.outcomeFor(W, A) != !Holds; });
    if (Asked.Subject ? Rest.empty() && !V.T.IsOpen && !V.T.empty()
                      : truthOf(&V) == !Outcome)
      continue;
    Current = Fork;
    Now = Before;
    fallThrough();
    narrowByKey(Test, Outcome);
    if (Outcome && Test.is(Syntax::Attribute) &&
        text(Test[Role::Name]) == "training")
      use(UseKind::WhileTraining);
    if (!Outcome && Test.is(Syntax::Attribute))
      assumeFalse(Test);
    else if (Holds && Asked.Subject && Asked.Subject->is(Syntax::Attribute) &&
             Asked.Classes.empty())
      assumeFalse(*Asked.Subject);
    else if (!Holds && Variable && Asked.outcomeFor(W, Kind::Tensor) == true)
      assume(*Variable, withoutGraph());
    if (Asked.Subject && Asked.Classes.empty() && Holds) {
      Rest = Kind::None;
      if (V.Where && !isTemporary(V.Where))
        emit(Opcode::Clear, V.Where).Assumed = true;
    } else if (Holds && Rest.has(Kind::Opaque) && Asked.isForPlainData(W)) {
      (Rest = Rest.without(Kind::Opaque)).add(Kind::Plain);
    } else if (Rest.has(Kind::Opaque) &&
               Asked.outcomeFor(W, Kind::Tensor) == true &&
               !Asked.Classes.empty()) {
      // What is no tensor may still hold some, in a way that is not followed.
      if (!Holds)
        escape(V);
      if (!Holds || (Asked.Classes.size() == 1 && !Asked.AdmitsOthers))
        (Rest = Rest.without(Kind::Opaque))
            .add(Holds ? Kind::Tensor : Kind::Unknown);
    }
    if (Number && !V.T.empty())
      binding(*Number).T = Rest.empty() ? Type(Kind::Plain).opened() : Rest;
    jump(Outcome ? IfTrue : IfFalse);
  }
  Current = Fork;
}

Condition Lowering::conditionOf(const Node &Written, bool Outcome) const {
  const Node &Test = Written.bare();
  if (Test.is(Syntax::Not) && Test.first())
    return Outcome ? Condition::IfMissing : Condition::Sometimes;
  if (Test.is(Syntax::Boolean) && text(Test[Role::Operator]) == "and" &&
      Outcome)
    return std::min(conditionOf(Test[Role::Left], true),
                    conditionOf(Test[Role::Right], true));
  if (!Test.is(Syntax::Comparison))
    return Condition::Sometimes;
  const StringRef Left = text(*Test.first()),
                  Rest = text(Test).substr(Left.size()).ltrim();
  if (Left == "__name__")
    return Runs;
  if (Rest == (Outcome ? "is None" : "is not None") ||
      (Outcome && Rest.starts_with("not in")))
    return Condition::IfMissing;
  return Outcome && Rest.starts_with("==") &&
                 !Test.first()->is(Syntax::Binary) && !Rest.contains('"') &&
                 !Rest.contains('\'')
             ? Condition::Once
             : Condition::Sometimes;
}

} // namespace tensorlife::python
