//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides where a program can be entered, and writes the drivers.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Entries.h"
#include "ir/Builder.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace tensorlife {

/// Known callers decide the grad mode. A function that has some is entered
/// here only to learn what other callers could need, so its mode is unknown.
static void callFromOutside(Builder &B, const Program &P, FunctionId Callee,
                            const Place &Receiver, bool ModeIsKnown) {
  B.Blame = {Doubt::Caller, P.Functions[Callee].Spelling};
  SmallVector<Place, 4> Args{Receiver ? B.addressOf(Receiver)
                                      : B.value(Origin::Unknown)};
  while (Args.size() < P.Functions[Callee].Parameters.size())
    Args.push_back(B.value(Origin::Unknown));
  const Place Result = B.temporary();
  B.emit(Opcode::SetMode).To = ModeIsKnown ? Mode::On : Mode::Unknown;
  B.emit(Opcode::Call, Result, Args).Callee = Callee;
  B.use(UseKind::Escape, Result);
}

Function makeDriver(const Program &P, FunctionId Callee, bool ModeIsKnown) {
  Function Driver;
  Builder B(Driver);
  auto Call = [&] { callFromOutside(B, P, Callee, {}, ModeIsKnown); };
  if (P.Functions[Callee].runsOnce())
    Call();
  else
    B.loop(Scope::Reentry, Call);
  B.link(B.Current, Function::Exit);
  return Driver;
}

Function makeSummaryDriver(const Program &P, FunctionId Callee,
                           bool ModeIsKnown) {
  Function Driver;
  Builder B(Driver);
  B.loop(Scope::Reentry, [&] {
    callFromOutside(B, P, Callee, {}, ModeIsKnown);
    // The callers are no witnesses of this code, so assume that they train.
    if (P.Traits.Trains)
      B.use(UseKind::Train);
  });
  B.link(B.Current, Function::Exit);
  return Driver;
}

static bool startsWithAutograd(const Program &P, FunctionId F,
                               const DenseSet<FunctionId> &Called) {
  return !Called.contains(F) || P.Functions[F].IsBoundToPython;
}

static Function classDriver(const Program &P, const Class &C,
                            ArrayRef<FunctionId> Members,
                            const DenseSet<FunctionId> &Called, bool IsOpen) {
  SmallVector<FunctionId> Constructors, Methods;
  for (const FunctionId Member : Members) {
    const Function &F = P.Functions[Member];
    if (F.IsConstructor)
      Constructors.push_back(Member);
    else if (!F.IsPrivate || F.HasHiddenCallers || F.HasLostCallers ||
             !Called.contains(Member) || C.HasUnseenMethods)
      Methods.push_back(Member);
  }

  Function Driver;
  Builder B(Driver);
  const Place Object = B.variable(Storage::Local);
  auto CallOneOf = [&](ArrayRef<FunctionId> Callees) {
    B.choose(Callees.size(), [&](unsigned Index) {
      callFromOutside(B, P, Callees[Index], Object,
                      startsWithAutograd(P, Callees[Index], Called));
    });
  };
  if (Constructors.empty())
    B.compute(Object, {Origin::Initial});
  CallOneOf(Constructors);
  B.loop(Scope::Reentry, [&] {
    CallOneOf(Methods);
    if (!IsOpen)
      return;
    B.Blame = {Doubt::Caller};
    if (C.HasUnseenMethods)
      B.use(UseKind::EscapeMutable, Object);
    for (const Selector Field : C.ExposedFields)
      B.use(UseKind::EscapeMutable, Object / Field);
  });
  B.link(B.Current, Function::Exit);
  return Driver;
}

static DenseSet<FunctionId> calledFunctions(const Program &P) {
  DenseSet<FunctionId> Called;
  for (const FunctionId Caller : P.Functions.ids()) {
    if (P.Functions[Caller].HasLostCallers)
      Called.insert(Caller);
    for (const Block &B : P.Functions[Caller].Blocks)
      for (const Instruction &I : B.Instructions)
        for (const FunctionId Callee : P.calleesOf(I))
          if (Callee != Caller)
            Called.insert(Callee);
  }
  return Called;
}

/// What a framework runs of a class, if that is only a part. All of a
/// large class would use up the steps that its training needs.
static SmallVector<FunctionId> hooksAmong(const Program &P,
                                          ArrayRef<FunctionId> Members) {
  auto IsHook = [&](FunctionId F) { return P.Functions[F].HasHiddenCallers; };
  SmallVector<FunctionId> Run;
  if (P.Written.HasShallowContexts && any_of(Members, IsHook))
    copy_if(Members, std::back_inserter(Run), [&](FunctionId F) {
      return IsHook(F) || P.Functions[F].IsConstructor;
    });
  return Run.size() < Members.size() ? Run : SmallVector<FunctionId>();
}

std::vector<Function> makeDrivers(const Program &P) {
  const DenseSet<FunctionId> Called = calledFunctions(P);
  auto IsOpen = [&](FunctionId Id) {
    const Function &F = P.Functions[Id];
    // A library may construct and destroy what the file uses.
    return F.InHeader || F.HasHiddenCallers || F.HasLostCallers ||
           F.IsBoundToPython ||
           (F.IsRelevant && !Called.contains(Id) && !F.IsConstructor &&
            !F.IsDestructor);
  };

  std::vector<Function> Drivers;
  std::vector<SmallVector<FunctionId>> Members(P.Classes.size());
  for (const FunctionId Id : P.Functions.ids()) {
    const Function &F = P.Functions[Id];
    if (!F.IsDefined || !F.NotAnalysed.empty() || F.IsNoEntry ||
        (F.IsLambda && !F.IsBoundToPython))
      continue;
    if (F.Owner)
      Members[F.Owner.index()].push_back(Id);
    else if (F.IsRelevant && IsOpen(Id))
      Drivers.push_back(makeDriver(P, Id, startsWithAutograd(P, Id, Called)));
  }
  // A module's results are meant to be differentiated, even if no code here
  // does so yet.
  for (const ClassId Id : P.Classes.ids()) {
    const Class &C = P.Classes[Id];
    const bool Open =
        C.InHeader || C.HasUnseenMethods || any_of(Members[Id.index()], IsOpen);
    if ((Open || C.IsModule) && !Members[Id.index()].empty())
      Drivers.push_back(classDriver(P, C, Members[Id.index()], Called, Open));
    if (const SmallVector<FunctionId> Hooks =
            hooksAmong(P, Members[Id.index()]);
        !Hooks.empty())
      Drivers.push_back(classDriver(P, C, Hooks, Called, Open));
  }
  return Drivers;
}

} // namespace tensorlife
