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
#include "support/Fields.h"

namespace tensorlife {

TENSORLIFE_FIELDS(Location, File, Offset)
TENSORLIFE_FIELDS(Range, Begin, End)
TENSORLIFE_FIELDS(Edit, At, Length, Text)
TENSORLIFE_FIELDS(UnseenCode, At, End, Identifiers, Nonlocals, CallsTensorCode)
TENSORLIFE_FIELDS(Place, Root, Path)
TENSORLIFE_FIELDS(Operation, From, Alias, Shape, Target, Extent, ElementBytes,
                  CutsGraph, MayCutGraph, RequiresGrad, MayRequireGrad,
                  MayBeOperand, ChangesType, Clones, Narrows, TakesFirst,
                  AddsAxis, IsOpaque, Loads, IsPart, SparesOperands, Label,
                  Factors, Elements)
TENSORLIFE_FIELDS(Instruction, Dest, Args, Settings, Subject, Op, Kind, Use,
                  Accesses, Sets, To, IfDefined, IsVirtual, IsOptional, Moves,
                  Appends, AtFront, StandsIn, Sweeps, Assumed, OnlyComputes,
                  KeyArgs, Key, Passes, Callee, Assumes, At, In, Of, Source,
                  Target, Cause)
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
TENSORLIFE_FIELDS(Datum, Name, Declared, Parameter, Related)
TENSORLIFE_FIELDS(Doubt, Kind, Name)
TENSORLIFE_FIELDS(Block, Instructions, Successors)
TENSORLIFE_FIELDS(Function, Link, Spelling, Text, GuardType, Heading,
                  NamesInMacros, Blocks, Variables, Scopes, Statements, Sites,
                  Names, Doubts, Data, Containers, Locals, Parameters,
                  KeyParameters, Result, Owner, Overrides, Alternatives,
                  Instantiations, IsRelevant, MayMatter, MayWaste, IsDefined,
                  IsMain, IsTest, IsTemplate, IsConstructor, IsDestructor,
                  IsLambda, IsTrampoline, IsPrivate, IsNoEntry, InHeader,
                  HasHiddenCallers, IsBoundToPython, HasLostCallers, IsPartial,
                  Caveat, NotAnalysed)
TENSORLIFE_FIELDS(Class, Link, InHeader, IsModule, HasUnseenMethods,
                  IsExtensible, DeclaredMethods, ExposedFields)
TENSORLIFE_FIELDS(Dialect, Spelling, IsUntyped, KeepsCaptures, HidesSizes,
                  IsOpenEnded, HasShallowContexts)
TENSORLIFE_FIELDS(ProgramTraits, IsWhole, MovesModel, NamesDevice, Trains,
                  OnlyServes, UnseenMayTrain)

/// Visits all of \p P but its files and its selectors.
template <typename ProgramT, typename Visitor>
void forEachFact(ProgramT &P, Visitor &Visit) {
  forEachField(Visit, P.Functions, P.Classes, P.Globals, P.Unseen, P.Instances);
}

} // namespace tensorlife

#endif // TENSORLIFE_IR_FIELDS_H
