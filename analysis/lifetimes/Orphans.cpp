//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Weighs the evidence that a class owns a block, and never frees it.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/Orphans.h"

using namespace llvm;

namespace tensorlife {
namespace {

/// A member that holds the block.
class Member {
public:
  Member(const Context &Ctx, ValueId Block, CellId Holder,
         const MemberFates &Fates);

  StepId findSlicing() const;
  FunctionId findTeardown() const;
  bool mayBeFreedUnseen() const;
  bool isOnlyReachedByMethods() const;
  bool lastsToTheEnd() const;

private:
  const Context &Ctx;
  const MemberFates &Fates;
  const StepId Malloc;
  const CellId Holder;
  const Selector Name;
  /// The methods of the object that are running at the allocation, outwards.
  SmallVector<FrameId, 2> Methods;
  CellId Object;
};

} // namespace

Member::Member(const Context &Ctx, ValueId Block, CellId Holder,
               const MemberFates &Fates)
    : Ctx(Ctx), Fates(Fates), Malloc(Ctx.Values[Block].Step), Holder(Holder),
      Name(memberOf(Ctx, Holder)), Object(Ctx.Mem[Holder].Root) {
  for (StepId S = Malloc; S; S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller)
    if (const CellId Receiver = receiverAround(Ctx, Ctx.Flow[S].Frame, Holder);
        Receiver && (Methods.empty() || Receiver == Object)) {
      Methods.push_back(Ctx.Flow[S].Frame);
      Object = Receiver;
    }
}

/// The deletion of a base runs only the destructors of that base.
StepId Member::findSlicing() const {
  const ArrayRef<ClassId> Destroyers = Fates.destroyersOf(Name);
  if (Methods.empty() || Destroyers.size() != 1 ||
      Ctx.Flow.Frames[Methods.back()].F->Owner != Destroyers[0] ||
      any_of(Ctx.Flow.Frames, [&](const Frame &F) {
        return F.F->IsDestructor && F.F->Owner == Destroyers[0];
      }))
    return {};
  for (const StepId S : concat<const StepId>(Ctx.stepsUsing(UseKind::Free),
                                             Ctx.stepsUsing(UseKind::Adopt)))
    if (!Ctx.Flow.instruction(S).IsVirtual &&
        any_of(Ctx.mentions(S).Read, [&](CellId Pointer) {
          return is_contained(Ctx.Mem[Pointer].Targets, Object);
        }))
      return S;
  return {};
}

/// Whoever frees the other members has taken on to free this one too.
FunctionId Member::findTeardown() const {
  CellId Named = Holder;
  while (Ctx.Mem[Named].From != Name)
    Named = Ctx.Mem[Named].Parent;
  DenseSet<FunctionId> Running;
  for (StepId S = Malloc; S; S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller)
    Running.insert(Ctx.Flow.Frames[Ctx.Flow[S].Frame].Callee);

  auto IsAllocation = [&](ValueId V) {
    const Instruction &I = Ctx.Values.instruction(V);
    return I.computes(Origin::DeviceMalloc) || I.Kind == Opcode::New;
  };
  // The one that frees the most is the one that is meant to free them all.
  DenseMap<FunctionId, unsigned> Counts;
  FunctionId Found;
  for (const auto &[Sibling, Part] : Ctx.Mem[Ctx.Mem[Named].Parent].Parts) {
    if (none_of(Ctx.Mem.leaves(Part), [&](CellId Leaf) {
          return any_of(Ctx.Bytes.owners(Ctx.Values.storedIn(Leaf)),
                        IsAllocation);
        }))
      continue;
    for (const FunctionId Freer : Fates.freersOf(Sibling)) {
      if (Running.contains(Freer) || Ctx.Flow.P.Functions[Freer].IsConstructor)
        continue;
      const unsigned Count = ++Counts[Freer];
      if (!Found || Count > Counts.lookup(Found))
        Found = Freer;
    }
  }
  return Found && !Fates.hidesFrees(Found) ? Found : FunctionId();
}

bool Member::mayBeFreedUnseen() const {
  for (CellId C = Holder; Ctx.Mem[C].Parent; C = Ctx.Mem[C].Parent)
    if (Fates.escapesInTeardown(Ctx.Mem[C].From))
      return true;
  return any_of(Methods, [&](FrameId F) {
    return Fates.hidesFrees(Ctx.Flow.Frames[F].F->Owner);
  });
}

bool Member::isOnlyReachedByMethods() const {
  // Whoever calls a constructor hands it a new object.
  if (Methods.empty() || Fates.escapes(Name) ||
      (Ctx.Mem[Holder].Kind == Cell::Foreign &&
       !Ctx.Flow.Frames[Methods.back()].F->IsConstructor))
    return false;
  CellId Own = Holder;
  while (Ctx.Mem[Own].Parent != Object)
    Own = Ctx.Mem[Own].Parent;
  const Class &C = Ctx.Flow.P.Classes[Ctx.Flow.Frames[Methods[0]].F->Owner];
  return !C.IsExtensible && !is_contained(C.ExposedFields, Ctx.Mem[Own].From);
}

/// Whether there is only one such object, and it dies with the program.
bool Member::lastsToTheEnd() const {
  if (any_of(Methods, [&](FrameId F) {
        const Function &Method = *Ctx.Flow.Frames[F].F;
        return Method.IsConstructor && Method.IsPrivate;
      }))
    return true;
  if (const CellId Container = Ctx.Mem.containerOf(Holder))
    for (const StepId S : Ctx.stepsUsing(UseKind::Remove))
      if (is_contained(Ctx.mentions(S).Read, Container) &&
          Ctx.precedes(Malloc, S))
        return false;
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Malloc);
  const bool Repeats = any_of(
      Loops, [&](RegionId Loop) { return !Ctx.Mem.outlives(Object, Loop); });
  CellList Lasting;
  for (const CellId C : Ctx.Mem.ids())
    if (Ctx.Mem[C].Kind == Cell::Global
            ? !Repeats || Ctx.runsOnlyAtFirst(Malloc)
            : !Repeats && Ctx.Flow.runsMain() && Ctx.Mem[C].Frame == FrameId(1))
      Lasting.push_back(C);
  return Ctx.Mem.reachable(Lasting).contains(Holder);
}

/// Whether the member \p Name is freed only to make room for \p Block: by the
/// methods that go on to allocate that, and that no destructor runs.
static bool isOnlyFreedForSuccessor(const Context &Ctx, ValueId Block,
                                    Selector Name, const Ownership &Owners,
                                    const MemberFates &Members) {
  auto Reallocates = [&](FunctionId Freer) {
    StepId Here = Ctx.Values[Block].Step;
    while (Here && Ctx.Flow.Frames[Ctx.Flow[Here].Frame].Callee != Freer)
      Here = Ctx.Flow.Frames[Ctx.Flow[Here].Frame].Caller;
    return Here && Ctx.Flow.function(Here).Owner &&
           none_of(Owners.frees(), [&](StepId Free) {
             const StepId There = Ctx.Flow.liftTo(Free, Ctx.Flow[Here].Frame);
             return There && Ctx.precedes(Here, There);
           });
  };
  return Members.destroyersOf(Name).empty() && !Members.escapes(Name) &&
         !Members.freersOf(Name).empty() &&
         all_of(Members.freersOf(Name), Reallocates);
}

std::optional<Orphan> findOrphan(const Context &Ctx, ValueId Block,
                                 const Ownership &Owners,
                                 const MemberFates &Members,
                                 Objection &WhyNot) {
  CellId Holder;
  bool IsFreed = false, IsReplaced = false, IsGivenAway = false;
  for (const ValueId V : Ctx.Bytes.aliases(Block)) {
    const CellId Home = Ctx.Values[V].Cell;
    const Selector Name = memberOf(Ctx, Home);
    if (Ctx.Bytes.isBorrowed(V))
      continue;
    if (!Name && Ctx.Mem[Home].Kind != Cell::Temporary &&
        (Ctx.Mem[Home].Escaped || Ctx.Mem[Home].Kind == Cell::Global))
      return std::nullopt;
    if (Name && Members.isFreed(Name))
      (isOnlyFreedForSuccessor(Ctx, Block, Name, Owners, Members) ? IsReplaced
                                                                  : IsFreed) =
          true;
    IsGivenAway |= (Name && (Ctx.Mem[Home].Escaped || Members.escapes(Name))) ||
                   any_of(Ctx.Values[V].Readers,
                          [&](StepId S) { return Owners.mayHandOver(S); });
    if (Name && (!Holder || Ctx.Mem[Holder].Kind == Cell::Temporary))
      Holder = Home;
  }
  auto FreesOwnMember = [&](StepId Free) {
    return IsReplaced && !IsFreed &&
           Ctx.Flow.instruction(Free).isUse(UseKind::Free) &&
           none_of(Ctx.mentions(Free).Read, [&](CellId Read) {
             return Ctx.Mem[Read].Kind == Cell::Named && !memberOf(Ctx, Read);
           });
  };
  if (!Holder || !all_of(Owners.frees(), FreesOwnMember))
    return std::nullopt;

  const Member Held(Ctx, Block, Holder, Members);
  auto Excuse = [&](StringRef Fact) {
    WhyNot = Objection::needed(Fact);
    return std::nullopt;
  };
  if (IsFreed) {
    if (const StepId Slicing = Held.findSlicing())
      return Orphan{Holder, {}, Slicing};
    return Excuse(
        "is in a member that other code frees or stores out of sight");
  }
  if (Held.mayBeFreedUnseen())
    return Excuse("may be freed by code of its class that is out of sight");

  const FunctionId Teardown = Held.findTeardown();
  if (!Teardown && !IsReplaced && IsGivenAway && !Held.isOnlyReachedByMethods())
    return Excuse("is in a member that code outside its class may take over");
  if (!Teardown && Held.lastsToTheEnd())
    return Excuse("is in an object that lasts as long as the program");
  return Orphan{Holder, Teardown, {}, IsReplaced};
}

} // namespace tensorlife
