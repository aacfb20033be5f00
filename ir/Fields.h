//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Visits every field of the facts, for the code that stores or renumbers them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_FIELDS_H
#define TENSORLIFE_IR_FIELDS_H

#include "ir/Program.h"
#include <tuple>
#include <type_traits>

namespace tensorlife {

// A structured binding has to name every member, so a field that is added to a
// struct and not to its list here is a compile error.
#define TENSORLIFE_FIELDS(Type, ...)                                           \
  template <typename T,                                                        \
            std::enable_if_t<std::is_same_v<const T, const Type>, int> = 0>    \
  auto fieldsOf(T &Whole) {                                                    \
    auto &[__VA_ARGS__] = Whole;                                               \
    return std::tie(__VA_ARGS__);                                              \
  }

TENSORLIFE_FIELDS(Location, File, Offset)
TENSORLIFE_FIELDS(Range, Begin, End)
TENSORLIFE_FIELDS(Edit, At, Length, Text)
TENSORLIFE_FIELDS(UnseenCode, At, End, Identifiers)
TENSORLIFE_FIELDS(Place, Root, Path)
TENSORLIFE_FIELDS(Operation, From, Alias, Shape, Target, Extent, ElementBytes,
                  CutsGraph, MayCutGraph, RequiresGrad, MayRequireGrad,
                  MayBeOperand, ChangesType, Clones, Narrows, TakesFirst,
                  AddsAxis, IsOpaque, Loads, IsPart, SparesOperands, Label,
                  Factors, Elements)
TENSORLIFE_FIELDS(Instruction, Dest, Args, Settings, Subject, Op, Kind, Use,
                  Accesses, Sets, To, IfDefined, IsVirtual, IsOptional, Moves,
                  Appends, AtFront, StandsIn, Sweeps, Assumed, OnlyComputes,
                  KeyArgs, Key, Callee, Assumes, At, In, Of, Source, Target,
                  Cause)
TENSORLIFE_FIELDS(Linkage, Symbol, Declared, Defined)
TENSORLIFE_FIELDS(Global, Link, Name, InHeader, IsExternal, HasLostUsers, Users,
                  Initialiser)
TENSORLIFE_FIELDS(Variable, Kind, Name, In, Shared, Constant, Counts, Ampersand)
TENSORLIFE_FIELDS(Scope, Kind, Parent, At, Counter, Last)
TENSORLIFE_FIELDS(Statement, Kind, Text, Parent, Block, Initializer, Tested,
                  TestsFlag, TestsStatus, PreviousEnd, HeaderStart, In,
                  Editable, NeedsBraces, Runs)
TENSORLIFE_FIELDS(Site, At, Detach, IsTensor, InMacro, PicksOverload)
TENSORLIFE_FIELDS(Name, Where, Text, Release, Hazard, HidesDestructor, Owns,
                  IsFixed, MayShift, Visible, Hidden)
TENSORLIFE_FIELDS(Doubt, Kind, Name)
TENSORLIFE_FIELDS(Block, Instructions, Successors)
TENSORLIFE_FIELDS(Function, Link, Spelling, Text, GuardType, Heading,
                  NamesInMacros, Blocks, Variables, Scopes, Statements, Sites,
                  Names, Doubts, Containers, Locals, Parameters, KeyParameters,
                  Result, Owner, Overrides, Alternatives, Instantiations,
                  IsRelevant, MayMatter, MayWaste, IsDefined, IsMain, IsTest,
                  IsTemplate, IsConstructor, IsDestructor, IsLambda,
                  IsTrampoline, IsPrivate, IsNoEntry, InHeader,
                  HasHiddenCallers, IsBoundToPython, HasLostCallers, IsPartial,
                  Caveat, NotAnalysed)
TENSORLIFE_FIELDS(Class, Link, InHeader, IsModule, HasUnseenMethods,
                  IsExtensible, DeclaredMethods, ExposedFields)

#undef TENSORLIFE_FIELDS

template <typename T> using HasFields = decltype(fieldsOf(std::declval<T &>()));
template <typename T> using IsList = decltype(std::declval<T &>().resize(0));

/// Calls \p Visit on each number, enumerator, id, string and optional within
/// \p Value. A list goes to `Visit.list()` before its items are visited.
template <typename T, typename Visitor>
void forEachField(T &Value, Visitor &Visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (llvm::is_detected<HasFields, Plain>::value) {
    std::apply([&](auto &...Field) { (forEachField(Field, Visit), ...); },
               fieldsOf(Value));
  } else if constexpr (llvm::is_detected<IsList, Plain>::value &&
                       !std::is_same_v<Plain, std::string>) {
    Visit.list(Value);
    for (auto &Item : Value)
      forEachField(Item, Visit);
  } else {
    Visit(Value);
  }
}

/// Visits all of \p P but its files and its selectors.
template <typename ProgramT, typename Visitor>
void forEachFact(ProgramT &P, Visitor &Visit) {
  forEachField(P.Functions, Visit);
  forEachField(P.Classes, Visit);
  forEachField(P.Globals, Visit);
  forEachField(P.Unseen, Visit);
  forEachField(P.Instances, Visit);
}

} // namespace tensorlife

#endif // TENSORLIFE_IR_FIELDS_H
