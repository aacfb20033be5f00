//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds loops that bring their inputs to the device one by one, and leave all
/// the results there only to hand them out.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {

/// Whether \p V brings data from out of sight, or from the host, to the device.
static bool isUpload(const Context &Ctx, ValueId V) {
  const Instruction &I = Ctx.Values.instruction(V);
  if (!Ctx.Bytes.movesToDevice(V) || !Ctx.Bytes.allocates(V))
    return false;
  // A tensor that is made from a list or an array has no operand and no sizes.
  return I.Op.Alias == Aliasing::MayAlias ||
         (I.Args.empty() && I.Op.Shape == ResultShape::Other && !I.Op.Loads &&
          Ctx.Bytes.size(V) != Size::Small);
}

/// The values in \p Loop that \p From is made of, by way of any operand.
static ValueSet ingredientsOf(const Context &Ctx, ArrayRef<ValueId> From,
                              RegionId Loop) {
  ValueSet Found(From.begin(), From.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index)
    for (const ValueList &Operand : Ctx.Values[Found[Index]].Operands)
      for (const ValueId V : Operand)
        if (Ctx.isMadeIn(V, Loop))
          Found.insert(V);
  return Found;
}

/// Whether \p Upload goes back into what is out of sight before \p Run, as in
/// `batch[key] = batch[key].to(device)`.
static bool goesIntoBatch(const Context &Ctx, ValueId Upload, ValueId Run) {
  return none_of(Ctx.Bytes.owners(Ctx.Values.readBy(Ctx.Values[Upload].Step)),
                 [&](ValueId V) { return Ctx.Bytes.allocates(V); }) &&
         any_of(Ctx.Values[Upload].Readers, [&](StepId S) {
           return Ctx.Flow.letsEscape(S) &&
                  Ctx.precedes(S, Ctx.Values[Run].Step);
         });
}

/// Where the loop moves an input of the model whose results it keeps.
static ValueId findUpload(const Context &Ctx, const Fill &F) {
  auto IsInLoop = [&](ValueId V) { return Ctx.isMadeIn(V, F.Loop); };
  ValueList Runs;
  for (const ValueId V : Ctx.Values.upstream(F.Owners, IsInLoop))
    if (IsInLoop(V) && Ctx.Values.instruction(V).computes(Origin::Model))
      Runs.push_back(V);
  if (Runs.empty())
    return {};
  // What a module moves beside its first input is mostly a weight or a mask.
  const ValueSet First = Ctx.Values.upstream(Runs, IsInLoop),
                 Inputs = ingredientsOf(Ctx, Runs, F.Loop);
  for (const StepId S : Ctx.stepsOver(F.Loop)) {
    const FrameId Mover = Ctx.Flow[S].Frame;
    const bool IsOutsideModel =
        Mover == Ctx.Flow.Regions[F.Loop].Frame || !Ctx.isInForwardPass(Mover);
    for (const ValueId V : Ctx.Values.definedBy(S))
      if (IsInLoop(V) && isUpload(Ctx, V) &&
          (First.contains(V) ||
           (IsOutsideModel &&
            (Inputs.contains(V) || goesIntoBatch(Ctx, V, Runs[0])))))
        return V;
  }
  return {};
}

static bool onlyRegroups(const Context &Ctx, ValueId V) {
  return Ctx.Bytes.sharesStorage(V) ||
         Ctx.Values.instruction(V).Op.Shape == ResultShape::Join;
}

/// What the loop stores, and the later copies, views and joins of that.
static ValueSet entriesOf(const Context &Ctx, const Fill &F) {
  return Ctx.Values.downstream(
      Ctx.withPointees(Ctx.Values.definedBy(F.Store)).getArrayRef(),
      [&](ValueId V) {
        return onlyRegroups(Ctx, V) &&
               !Ctx.precedes(Ctx.Values[V].Step, F.Store);
      });
}

/// A step that computes with \p Entries on the device, or reads them in the
/// loop. What reads a stored object before the store only prepares it, unless
/// it goes through the container.
static StepId findUseOnDevice(const Context &Ctx, const Fill &F,
                              const ValueSet &Entries) {
  auto Computes = [&](ValueId V) {
    return !onlyRegroups(Ctx, V) && Ctx.Bytes.allocates(V) &&
           Ctx.Bytes.device(V) != Device::Host;
  };
  for (const ValueId V : Entries)
    for (const StepId S : Ctx.Values[V].Readers) {
      auto IsEntry = [&](CellId C) { return Ctx.Mem.isPartOf(C, F.Container); };
      if (Ctx.precedes(S, F.Store) && !IsEntry(Ctx.Values[V].Cell) &&
          none_of(Ctx.mentions(S).Through, IsEntry))
        continue;
      if (Ctx.Flow.isWithin(S, F.Loop) ||
          any_of(Ctx.Values.definedBy(S), Computes))
        return S;
    }
  return {};
}

/// An object keeps all its earlier values on paper. This finds where the loop
/// puts a copy on the host in the place of one.
static StepId findDownload(const Context &Ctx, const Fill &F) {
  const ValueSet Results = Ctx.Bytes.aliases(F.Owners);
  for (const ValueId V : Ctx.Bytes.owners(
           Ctx.withPointees(Ctx.Values.definedBy(F.Store)).getArrayRef()))
    if (Ctx.Bytes.device(V) == Device::Host && Ctx.isMadeIn(V, F.Loop) &&
        any_of(Ctx.Values.readBy(Ctx.Values[V].Step),
               [&](ValueId Source) { return Results.contains(Source); }))
      return Ctx.Values[V].Step;
  return {};
}

/// Whether \p Results have the output of a model that runs outside the loop.
/// The function is then one step, and its loop takes that step's batch apart.
static bool returnsOtherRun(const Context &Ctx, const Fill &F,
                            const CellSet &Results) {
  return any_of(Results, [&](CellId C) {
    return any_of(Ctx.Bytes.owners(Ctx.Values.storedIn(C)), [&](ValueId V) {
      return Ctx.Values.instruction(V).computes(Origin::Model) &&
             !Ctx.isMadeIn(V, F.Loop) &&
             Ctx.Flow.liftTo(Ctx.Values[V].Step,
                             Ctx.Flow.Regions[F.Loop].Frame);
    });
  });
}

/// None if the loop's function returns the entries, and no code in sight
/// computes with them or needs their graphs.
static Objection objectionTo(const Context &Ctx, const Fill &F,
                             ValueId Upload) {
  const FrameId Here = Ctx.Flow.Regions[F.Loop].Frame;
  const CellSet Results = Ctx.Mem.owned(
      Ctx.Mem.find(Here, Place{Ctx.Flow.Frames[Here].F->Result, {}}));
  const ValueSet Entries = entriesOf(Ctx, F);
  if (none_of(Entries,
              [&](ValueId V) { return Results.contains(Ctx.Values[V].Cell); }))
    return Objection::unshown("is not known to be returned");
  if (any_of(Entries, [&](ValueId V) { return Ctx.Grad.carriesGraph(V); }))
    return Objection::needed("is returned with its graphs");
  if (const StepId Use = findUseOnDevice(Ctx, F, Entries))
    return Objection::needed("has its entries used on the device", Use);
  const ContainerLiveness H(Ctx, F.Container);
  if (Ctx.contains(F.Loop, [&](StepId S) { return H.isDrain(S); }))
    return Objection::needed("also loses entries within the loop");
  if (const StepId Download = findDownload(Ctx, F))
    return Objection::needed("gets an object whose tensors go to the host",
                             Download);
  if (returnsOtherRun(Ctx, F, Results))
    return Objection::unshown("holds the parts of one batch");
  const bool IsJoined = any_of(Entries, [&](ValueId V) {
    return Ctx.Values.instruction(V).Op.Shape == ResultShape::Join;
  });
  // A list that is returned as it is may be one step's, such as a result for
  // each head or each player, unless its own loop feeds the model.
  if (!IsJoined && (Ctx.isInForwardPass(Here) ||
                    Ctx.Mem[F.Container].Kind == Cell::Temporary ||
                    Ctx.Flow[Ctx.Values[Upload].Step].Frame != Here))
    return Objection::unshown("may hold the results of one step");
  return {};
}

static StepId findReturn(const Context &Ctx, const Fill &F) {
  return Ctx.findAfter(
      F.Store,
      [&](StepId S) {
        return Ctx.Flow[S].Frame == Ctx.Flow.Regions[F.Loop].Frame &&
               Ctx.Flow.instruction(S).Dest.Root == Ctx.Flow.function(S).Result;
      },
      [&](StepId S) { return Ctx.isInDriver(S); });
}

/// Whether the function of the loop makes the container, which is no member.
static bool isLocal(const Context &Ctx, const Fill &F) {
  const Cell &Whole = Ctx.Mem[Ctx.Mem[F.Container].Root];
  return Whole.Region && Whole.Kind <= Cell::Heap &&
         Whole.Kind != Cell::Global &&
         Ctx.Flow.Regions[Whole.Region].Frame == Ctx.Flow.Regions[F.Loop].Frame;
}

void findGatheredResults(const Contexts &All, Findings &Found,
                         Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const Fill &F : findFills(Ctx, Silent)) {
      if (!F.Grows || !isLocal(Ctx, F))
        continue;
      const ValueId Upload = findUpload(Ctx, F);
      const StepId Returned = Upload ? findReturn(Ctx, F) : StepId();
      if (!Returned ||
          Silent.add(Ctx, F.Store, F.Container, objectionTo(Ctx, F, Upload)))
        continue;
      Finding &Result = Found.emplace_back();
      Result.At = Ctx.locationOf(F.Store);
      Result.Stores = {Result.At};
      Result.Message = quoted(Ctx.Mem.nameOf(F.Container), "the container") +
                       " keeps every iteration's results on the device, "
                       "although they are only joined and returned";
      for (const ValueId Owner : F.Owners)
        Result.Allocations.push_back(Ctx.locationOf(Owner));
      Result.Weighs = Weight::Unbounded;
      Result.Cure = Remedy::MoveToHost;
      traceLoop(Result, Ctx, F.Owners[0], F.Store);
      Result.note(Ctx.locationOf(Upload),
                  "the inputs come to the device one at a time");
      Result.note(Ctx.locationOf(Returned),
                  "unless callers need them on the device, move each to the "
                  "host as it is stored");
    }
}

} // namespace tensorlife
