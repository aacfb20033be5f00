//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Dataclasses and their like, whose constructor follows from their fields.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

/// Applies the options in the call of a decorator, or of field().
static void applyOptions(Lowering &Out, const Node &Call, RecordField &Field) {
  const Node *List = Call.child(Syntax::Arguments);
  if (!List)
    return;
  for (const Node &Option : List->children()) {
    const StringRef Name =
        Option.is(Syntax::Keyword) ? Out.text(Option[Role::Name]) : "";
    const Node &Given = Option[Role::Value];
    const bool IsConstant = Given.is(Syntax::True) || Given.is(Syntax::False);
    auto Passing = Field.Passing;
    if (Name == "default_factory" || Name == "factory") {
      Field.Factory = &Option;
      Field.FactoryName = Out.text(Given);
    } else if (Name == "init" && IsConstant) {
      Passing = Given.is(Syntax::True) ? Passing : RecordField::Never;
    } else if (Name == "kw_only" && IsConstant) {
      Passing = Given.is(Syntax::True) ? RecordField::ByName
                                       : RecordField::Positional;
    } else if (!isOneOf(Name, "auto_attribs compare default doc eq frozen hash "
                              "match_args metadata order repr slots "
                              "unsafe_hash weakref_slot")) {
      Passing = RecordField::Unknown;
    }
    // Such an option holds whatever comes after it.
    if (Field.Passing < RecordField::Never || Passing > Field.Passing)
      Field.Passing = Passing;
  }
}

/// The ClassVar of `typing.ClassVar[int]`, also in quotes or under an alias.
static StringRef headOf(Lowering &Out, const Node &Annotation) {
  const StringRef Head = Out.text(Annotation).trim("'\"").split('[').first;
  const StringRef Imported =
      Head.contains('.') ? "" : Out.libraryName(Out.load(Head));
  return lastPart(Imported.empty() ? Head : Imported);
}

static bool declaresMember(const Node &N) {
  return N.is(Syntax::Assignment) && N.child(Role::Type);
}

void Lowering::defineRecord(ClassDefinitionId Class, const Node &Maker) {
  RecordField Common;
  applyOptions(*this, Maker, Common);
  // With no constructor of its own, the class has that of a base.
  if (Common.Passing == RecordField::Never)
    Common.Passing = RecordField::Unknown;
  SmallVector<RecordField, 0> Fields;
  for (const Node &S : (*W.Names.Classes[Class].Whole)[Role::Body].children()) {
    const Node *Member = S.child(Syntax::Assignment);
    if (is_contained({Syntax::If, Syntax::Try, Syntax::With}, S.Kind) &&
        any_of(S.subtree(), declaresMember))
      Fields.push_back({text(S), RecordField::Unknown, /*IsStored=*/false});
    if (!Member || !declaresMember(*Member))
      continue;
    const StringRef Head = headOf(*this, (*Member)[Role::Type]);
    if (Head == "KW_ONLY" && Common.Passing == RecordField::Positional)
      Common.Passing = RecordField::ByName;
    if (Head == "KW_ONLY")
      continue;
    RecordField &Field = Fields.emplace_back(Common);
    Field.Name = text((*Member)[Role::Left]);
    Field.IsStored = Head != "InitVar" && Head != "ClassVar";
    if (Head == "ClassVar")
      Field.Passing = RecordField::Never;
    const Node &Default = (*Member)[Role::Right];
    if (!Default.is(Syntax::Call))
      continue;
    // A function of the project's may return a field with any options.
    const Value Callee = evaluate(Default[Role::Function]);
    if (isOneOf(lastPart(libraryName(Callee)), "field ib attrib"))
      applyOptions(*this, Default, Field);
    else if (any_of(Callee.T, [&](Atom A) { return W.isFunction(A); }))
      Field.Passing = RecordField::Unknown;
  }
  ClassInfo &Info = W.classInfo(Class);
  if (std::exchange(Info.IsRecord, true) && Info.Fields == Fields)
    return;
  Info.Fields = std::move(Fields);
  W.notify(Info);
}

/// A field that a subclass declares again keeps its position.
static MapVector<StringRef, RecordField> fieldsOf(World &W,
                                                  ClassDefinitionId Class) {
  MapVector<StringRef, RecordField> Fields;
  const SmallVector<ClassDefinitionId> Lineage = W.lineageOf(Class);
  for (const ClassDefinitionId Next : reverse(Lineage))
    for (const RecordField &Field : W.classInfo(Next).Fields)
      Fields[Field.Name] = Field;
  return Fields;
}

/// What \p Field starts as, if no argument gives it.
static Value defaultOf(Lowering &Out, const RecordField &Field) {
  if (isOneOf(Field.FactoryName, "list dict"))
    return Out.makeContainer(*Field.Factory, Field.FactoryName == "list"
                                                 ? Shape::List
                                                 : Shape::Dictionary);
  if (Field.Factory)
    Out.runHiddenCode();
  return Kind::Unknown;
}

void Lowering::fillRecord(ClassDefinitionId Class, Atom A, const Value &Object,
                          const Arguments &Args) {
  const MapVector<StringRef, RecordField> Fields = fieldsOf(W, Class);
  SmallVector<const Value *> Given;
  unsigned Position = 0;
  for (const auto &[Name, Field] : Fields)
    Given.push_back(Field.Passing == RecordField::Positional
                        ? Args.find(Position++, Name)
                        : Args.find(Name));
  // A record over a library's base, such as a model's output, has other ways
  // to its members.
  const bool IsFollowed =
      Given.size() - count(Given, nullptr) == Args.all().size() &&
      none_of(make_second_range(Fields),
              [](const RecordField &Field) {
                return Field.Passing == RecordField::Unknown;
              }) &&
      none_of(W.lineageOf(Class), [&](ClassDefinitionId Next) {
        return W.classInfo(Next).HasUnknownBase ||
               !W.classInfo(Next).LibraryBases.empty();
      });
  if (!IsFollowed)
    callUnknown({Doubt::NoModel, W.Names.Classes[Class].Name.str()}, Args);

  Arguments Unstored(Args.At);
  for (const auto &[Field, Arg] : zip_equal(make_second_range(Fields), Given)) {
    const Value V = Arg          ? *Arg
                    : IsFollowed ? defaultOf(*this, Field)
                                 : Value(Kind::Unknown);
    if (Field.IsStored)
      storeAttribute(Object, Field.Name, V, nullptr);
    else if (Field.Passing != RecordField::Never)
      Unstored.Positional.push_back(V);
  }
  callSpecial(A, Object, "__post_init__", Unstored);
}

} // namespace tensorlife::python
