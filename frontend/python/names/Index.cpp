//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks each file once, for its definitions and the names that they bind.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/names/Index.h"

#include "frontend/python/models/Library.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tensorlife::python {

namespace {

class Indexer {
public:
  Indexer(Index &Out, FileId File) : Out(Out), File(File) {}

  DefinitionId define(const Node &Whole, const Node &Body,
                      const Node *Decorated = nullptr);
  void resolveFreeNames();
  void findModelAttributes();

private:
  /// The names that a definition reads, and those that it declares as
  /// another's.
  struct Uses {
    DefinitionId Of;
    SmallVector<StringRef, 0> Read, Declared;
    /// What it calls, and what it treats as one treats a model or much else.
    SmallVector<StringRef, 0> Called = {}, MaybeModels = {};
    /// The assignments of a call's result so far, outside loops that have
    /// ended.
    SmallVector<const Node *, 0> Results = {};
  };

  StringRef text(const Node &N) const { return Out.text(File, N); }
  Definition &current() { return Out.Definitions[Scopes[Innermost].Of]; }
  void visit(const Node &N);
  void bind(StringRef Name);
  void bindTarget(const Node &Target);
  void addParameters(const Node &List);
  void defineFunction(const Node &N, const Node *Decorated);
  void manglePrivateNames(const Node &Class);
  void defineClass(const Node &N);
  void noteImport(const Node &N);
  void mention(StringRef Name);
  void noteAttribute(const Node &N);
  bool isDtypeConstant(const Node &N) const;
  void noteDtype(const Node &N);
  void noteCall(const Node &N);
  void noteDifferentiated(const Node &N);
  const Node *predictionOf(const Node &Call) const;

  Index &Out;
  const FileId File;
  /// Its models have the same methods as torch's, and no autograd mode.
  const bool IsForOtherFramework =
      usesOtherFramework(Out.Files[File.index()].Text);
  std::vector<Uses> Scopes;
  size_t Innermost = 0;
  /// An attribute that the file calls, and also calls train() on, is a model.
  NameSet CalledAttributes;
  SmallVector<StringRef, 0> TrainedAttributes;
  ClassDefinitionId
      InClass; ///< Whose body is being walked, outside its methods.
};

} // namespace

void Indexer::bind(StringRef Name) {
  current().HasForeignNames |= !isASCII(Name);
  if (!InClass)
    ++current().Bound[Name].Stores;
}

void Indexer::bindTarget(const Node &Target) {
  if (Target.is(Syntax::Name))
    return bind(text(Target));
  if (Target.is(Syntax::Attribute)) {
    Out.StoredAttributes.insert(text(Target[Role::Name]));
    if (current().Owner)
      Out.Classes[current().Owner].Stored.insert(text(Target[Role::Name]));
    if (!current().Owner || current().Parameters.empty() ||
        text(Target[Role::Object]) != current().Parameters[0].Name)
      Out.StoredOnOthers.insert(text(Target[Role::Name]));
    else if (current().Name == "__init__" &&
             !std::prev(&Target)->is(Syntax::AugmentedAssignment))
      Out.Classes[current().Owner].Initialised.insert(text(Target[Role::Name]));
  }
  if (!is_contained({Syntax::Tuple, Syntax::List, Syntax::Star, Syntax::Group},
                    Target.Kind))
    return visit(Target);
  for (const Node &Part : Target.children())
    bindTarget(Part);
}

void Indexer::addParameters(const Node &List) {
  Parameter::KindType Next = Parameter::Plain;
  for (const Node &N : List.children()) {
    const Node *Named = N.is(Syntax::Parameter) && N.first() ? N.first() : &N;
    Parameter P{Next, {}, N.child(Role::Type), N.child(Role::Value)};
    if (Named->is(Syntax::Star) || Named->is(Syntax::KeywordSeparator))
      Next = Parameter::KeywordOnly;
    if (Named->is(Syntax::Star) || Named->is(Syntax::DoubleStar)) {
      P.Kind = Named->is(Syntax::Star) ? Parameter::Rest : Parameter::NamedRest;
      Named = Named->first();
    }
    if (!Named || !Named->is(Syntax::Name))
      continue;
    P.Name = text(*Named);
    if (P.Default && isDtypeConstant(*P.Default))
      noteDtype(*Named);
    current().Parameters.push_back(P);
    bind(P.Name);
    current().Bound[P.Name].IsParameter = true;
  }
}

static bool doesNothing(const Node &S) {
  return S.is(Syntax::Pass) || S.is(Syntax::Raise) ||
         (S.is(Syntax::Expression) && S.first() &&
          (S.first()->is(Syntax::String) || S.first()->is(Syntax::Ellipsis)));
}

DefinitionId Indexer::define(const Node &Whole, const Node &Body,
                             const Node *Decorated) {
  Definition D;
  D.Whole = &Whole;
  D.Body = &Body;
  D.Decorated = Decorated;
  D.File = File;
  D.Name = Whole.is(Syntax::Function) ? text(Whole[Role::Name])
           : Scopes.empty()           ? "<module>"
                                      : "<lambda>";
  D.Parent = Scopes.empty() ? DefinitionId() : Scopes[Innermost].Of;
  D.Owner = Whole.is(Syntax::Function) ? InClass : ClassDefinitionId();
  D.IsAbstract =
      Whole.is(Syntax::Function) && all_of(Body.children(), doesNothing);
  D.IsBroken = Whole.is(Syntax::Function) && Whole.contains(Syntax::Error);
  const DefinitionId Id = Out.DefinitionAt[&Whole] =
      Out.Definitions.add(std::move(D));

  const size_t Outer = std::exchange(Innermost, Scopes.size());
  const ClassDefinitionId OuterClass = std::exchange(InClass, {});
  Scopes.push_back({Id, {}, {}});
  addParameters(Whole[Role::Parameters]);
  visit(Body);
  const Uses &Own = Scopes[Innermost];
  for (const StringRef Name : Own.MaybeModels)
    if (!current().Models.contains(Name) && is_contained(Own.Called, Name))
      current().Models.insert(Name);
  if (!current().isModule())
    current().Bound.remove_if([&](const auto &Entry) {
      return !Entry.second.IsParameter &&
             is_contained(Scopes[Innermost].Declared, Entry.first);
    });
  Innermost = Outer;
  InClass = OuterClass;
  return Id;
}

void Indexer::defineFunction(const Node &N, const Node *Decorated) {
  for (const Node &P : N[Role::Parameters].children())
    visit(P[Role::Value]);
  const DefinitionId Id = define(N, N[Role::Body], Decorated);
  if (N.is(Syntax::Lambda))
    return;
  const StringRef Name = Out.Definitions[Id].Name;
  bind(Name);
  if (const Node *Decorator =
          InClass && Decorated ? Decorated->first()->first() : nullptr;
      Decorator && text((*Decorator)[Role::Name]) == "setter")
    Out.Classes[InClass].Setters[Name] = Id;
  // A property's getter comes first, and an overload's body last.
  if (InClass &&
      (!Out.Classes[InClass].Methods.count(Name) ||
       Out.Definitions[Out.Classes[InClass].Methods[Name]].IsAbstract))
    Out.Classes[InClass].Methods[Name] = Id;
}

/// A nested class comes later, and so has the last word on its own names.
void Indexer::manglePrivateNames(const Node &Class) {
  auto Written = [&](const Node &N) {
    return Out.Files[File.index()].Text.slice(N.Begin, N.End);
  };
  const StringRef Owner = Written(Class[Role::Name]).ltrim('_');
  for (const Node &N : Class[Role::Body].subtree())
    if (const StringRef Name = Written(N);
        N.is(Syntax::Name) && Name.starts_with("__") && !Name.ends_with("__") &&
        !Owner.empty() && !std::prev(&N)->is(Syntax::Keyword))
      Out.Mangled[&N] =
          Out.MangledNames.insert(("_" + Owner + Name).str()).first->getKey();
}

void Indexer::defineClass(const Node &N) {
  manglePrivateNames(N);
  visit(N[Role::Superclasses]);
  ClassDefinition C;
  C.Whole = &N;
  C.Name = text(N[Role::Name]);
  C.Parent = Scopes[Innermost].Of;
  for (const Node &S : N[Role::Body].children())
    if (const Node *A = S.child(Syntax::Assignment);
        A && A->child(Role::Type)) {
      Out.StoredAttributes.insert(text((*A)[Role::Left]));
      C.Stored.insert(text((*A)[Role::Left]));
    }
  bind(C.Name);
  const ClassDefinitionId Outer =
      std::exchange(InClass, Out.ClassAt[&N] = Out.Classes.add(std::move(C)));
  visit(N[Role::Body]);
  InClass = Outer;
}

void Indexer::noteImport(const Node &N) {
  for (const Node &Item : N.children()) {
    if (Item.As != Role::Name || !Item.first())
      continue;
    const StringRef Name = text(
        Item.is(Syntax::AliasedImport) ? Item[Role::Alias] : *Item.first());
    bind(Name);
    if (is_contained(make_pointer_range(current().Body->children()), &N))
      current().Imported.emplace_back(Name, N.End);
  }
}

void Indexer::mention(StringRef Name) {
  Out.Mentioned.insert(Name);
  Definition &D = current();
  D.ReadsFrames |=
      is_contained({"f_locals", "f_globals", "getargvalues"}, Name);
  D.NamesGradMode |= is_contained(
      {"no_grad", "inference_mode", "enable_grad", "set_grad_enabled"}, Name);
}

void Indexer::noteAttribute(const Node &N) {
  const StringRef Name = text(N[Role::Name]);
  mention(Name);
  Definition &D = current();
  if (!D.Parameters.empty() && text(N[Role::Object]) == D.Parameters[0].Name)
    D.OwnAttributes.insert(Name);
  // Only a model of transformers' gives these.
  if (const Node &Callee = N[Role::Object][Role::Function];
      Callee.is(Syntax::Name) && !IsForOtherFramework &&
      isOneOf(Name, "logits last_hidden_state pooler_output"))
    D.Models.insert(text(Callee));
  visit(N[Role::Object]);
}

/// Notes the variable behind `loss`, `out["loss"]` or `scaler.scale(loss / n)`.
void Indexer::noteDifferentiated(const Node &Written) {
  const Node &N = Written.bare();
  if (N.is(Syntax::Subscript) || N.is(Syntax::Attribute) ||
      N.is(Syntax::Binary))
    return noteDifferentiated(*N.first());
  if (const Node *Arguments =
          N.is(Syntax::Call) ? N.child(Syntax::Arguments) : nullptr)
    return noteDifferentiated(Arguments->first() ? *Arguments->first()
                                                 : N[Role::Function]);
  for (const Node *Assignment : Scopes[Innermost].Results) {
    const Node &Target = (*Assignment)[Role::Left];
    if (Target.is(Syntax::Tuple))
      for (const Node &Part : Target.children())
        if (text(Part) == text(N))
          current().Differentiated.insert(&Part);
    if (Target.is(Syntax::Name) && text(Target) == text(N) &&
        current().Differentiated.insert(Assignment).second)
      if (const Node *Prediction = predictionOf((*Assignment)[Role::Right]))
        noteDifferentiated(*Prediction);
  }
}

bool Indexer::isDtypeConstant(const Node &N) const {
  const std::optional<Atom> Constant =
      N.is(Syntax::Attribute) ? constantNamed(text(N)) : std::nullopt;
  return Constant && Constant->K == Kind::Dtype;
}

void Indexer::noteDtype(const Node &N) {
  if (N.is(Syntax::Name))
    current().Dtypes.insert(text(N));
  else if (N.is(Syntax::Attribute))
    Out.Definitions[Scopes[0].Of].Dtypes.insert(text(N));
}

void Indexer::noteCall(const Node &N) {
  const Node &Callee = N[Role::Function];
  if (Callee.is(Syntax::Name))
    Scopes[Innermost].Called.push_back(text(Callee));
  if (!Callee.is(Syntax::Attribute) || IsForOtherFramework)
    return;
  const StringRef Method = text(Callee[Role::Name]);
  const Node &Object = Callee[Role::Object];
  const Node *Arguments = N.child(Syntax::Arguments);
  const Node *First = Arguments ? Arguments->first() : nullptr;
  if ((!First && is_contained({"eval", "parameters"}, Method)) ||
      is_contained({"named_parameters", "named_modules", "named_children",
                    "register_forward_hook"},
                   Method)) {
    if (Object.is(Syntax::Name))
      current().Models.insert(text(Object));
    else if (Object.is(Syntax::Attribute))
      Out.ModelAttributes.insert(text(Object[Role::Name]));
  }
  CalledAttributes.insert(Method);
  current().Evaluates |= Method == "eval" && !First;
  if (Object.is(Syntax::Name) &&
      is_contained({"train", "zero_grad", "state_dict", "load_state_dict"},
                   Method))
    Scopes[Innermost].MaybeModels.push_back(text(Object));
  if (Object.is(Syntax::Attribute) && Method == "train" && !First)
    TrainedAttributes.push_back(text(Object[Role::Name]));
  if (Object.is(Syntax::Name) && (Method == "to" || Method == "cuda"))
    current().Moved.insert(text(Object));
  if (First && First->is(Syntax::String) &&
      (Method == "register_buffer" || Method == "register_parameter")) {
    const StringRef Name = text(*First).drop_front().drop_back();
    Out.StoredAttributes.insert(Name);
    if (current().Owner && Method == "register_buffer")
      Out.Classes[current().Owner].Buffers.push_back(Name);
  }
  if (Method == "scale_loss" && First)
    noteDifferentiated(*First);
  if (Method == "backward" || Method == "manual_backward") {
    current().Trains = true;
    noteDifferentiated(First && !First->is(Syntax::Keyword) ? *First : Object);
  }
}

/// The `scores` of `F.cross_entropy(scores, labels)`, or of another of torch's
/// losses.
const Node *Indexer::predictionOf(const Node &Call) const {
  const StringRef Callee = text(Call[Role::Function][Role::Name]);
  const Node *Arguments = Call.child(Syntax::Arguments);
  const Node *First = Arguments ? Arguments->first() : nullptr;
  return First && First->is(Syntax::Name) &&
                 (Callee.ends_with("_loss") || Callee.contains("cross_entropy"))
             ? First
             : nullptr;
}

void Indexer::visit(const Node &N) {
  const size_t ResultsBefore = Scopes[Innermost].Results.size();
  switch (N.Kind) {
  case Syntax::Assignment:
    if (N[Role::Right].contains(Syntax::Call))
      Scopes[Innermost].Results.push_back(&N);
    break;
  case Syntax::Name:
    mention(text(N));
    current().HasForeignNames |= !isASCII(text(N));
    Scopes[Innermost].Read.push_back(text(N));
    return;
  case Syntax::Attribute:
    return noteAttribute(N);
  case Syntax::Keyword:
    if (isOneOf(text(N[Role::Name]), "dtype torch_dtype"))
      noteDtype(N[Role::Value]);
    return visit(N[Role::Value]);
  case Syntax::Comparison:
    if (any_of(drop_begin(N.children()),
               [&](const Node &Other) { return isDtypeConstant(Other); }))
      noteDtype(*N.first());
    break;
  case Syntax::Function:
  case Syntax::Lambda:
    return defineFunction(N, nullptr);
  case Syntax::Class:
    return defineClass(N);
  case Syntax::Decorated:
    for (const Node &Part : N.children())
      Part.is(Syntax::Function) ? defineFunction(Part, &N) : visit(Part);
    return;
  case Syntax::Import:
  case Syntax::ImportFrom:
    return noteImport(N);
  case Syntax::Global:
  case Syntax::Nonlocal:
    for (const Node &Name : N.children()) {
      Scopes[Innermost].Declared.push_back(text(Name));
      if (N.is(Syntax::Global))
        ++Out.Definitions[Scopes[0].Of].Bound[text(Name)].Stores;
    }
    return;
  case Syntax::Case:
    // What a pattern only compares with is dotted, or is a class.
    for (const Node &Pattern : N.children())
      if (Pattern.is(Syntax::Other))
        for (const Node &Part : Pattern.subtree())
          if (Part.is(Syntax::Name) &&
              Out.Files[File.index()]
                      .Text.substr(Part.End, 1)
                      .find_first_of(".(=") != 0 &&
              Out.Files[File.index()].Text[Part.Begin - 1] != '.')
            bind(text(Part));
    break;
  case Syntax::Call:
    noteCall(N);
    break;
  case Syntax::Yield:
    current().IsGenerator = true;
    break;
  default:
    break;
  }

  const bool Assigns = is_contained(
      {Syntax::Assignment, Syntax::AugmentedAssignment, Syntax::For}, N.Kind);
  for (const Node &Child : N.children()) {
    if ((Assigns && Child.As == Role::Left) || N.is(Syntax::Delete) ||
        (N.is(Syntax::Walrus) && Child.As == Role::Name) ||
        (N.is(Syntax::As) && Child.As == Role::Alias))
      bindTarget(Child);
    else
      visit(Child);
  }
  if (N.is(Syntax::For) || N.is(Syntax::While))
    Scopes[Innermost].Results.truncate(ResultsBefore);
}

void Indexer::resolveFreeNames() {
  for (const Uses &Scope : drop_begin(Scopes))
    for (const StringRef Name :
         concat<const StringRef>(Scope.Read, Scope.Declared)) {
      const DefinitionId Binds = Out.binderOf(Scope.Of, Name);
      if (!Binds || Binds == Scope.Of)
        continue;
      Binder &B = Out.Definitions[Binds].Bound[Name];
      B.IsCaptured = true;
      B.IsStoredInside |= is_contained(Scope.Declared, Name);
      if (Out.Definitions[Binds].isModule())
        continue;
      for (DefinitionId On = Scope.Of; On != Binds;
           On = Out.Definitions[On].Parent) {
        B.IsSeenByClass |= bool(Out.Definitions[On].Owner);
        appendMissing(Out.Definitions[On].Free,
                      ArrayRef(std::pair(Name, Binds)));
      }
    }
}

void Indexer::findModelAttributes() {
  for (const StringRef Name : TrainedAttributes)
    if (CalledAttributes.contains(Name))
      Out.ModelAttributes.insert(Name);
}

Index::Index(ArrayRef<ParsedFile> Files) : Files(Files) {
  for (const auto &[Number, File] : enumerate(Files)) {
    Indexer Walk(*this, FileId(Number));
    Modules.push_back(Walk.define(File.Nodes[0], File.Nodes[0]));
    Walk.resolveFreeNames();
    Walk.findModelAttributes();
  }
}

DefinitionId Index::binderOf(DefinitionId From, StringRef Name) const {
  while (From && !Definitions[From].Bound.count(Name))
    From = Definitions[From].Parent;
  return From;
}

bool Index::isUsedAsDtype(DefinitionId From, const Node &N) const {
  const StringRef Text = text(Definitions[From].File, N);
  for (; From; From = Definitions[From].Parent) {
    if (Definitions[From].Dtypes.contains(Text))
      return true;
    if (Definitions[From].Bound.count(Text))
      break;
  }
  return false;
}

} // namespace tensorlife::python
