//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds checkpoints that are loaded onto the device only to be copied into a
/// model.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "checks/Checks.h"

using namespace llvm;

namespace tensorlife {

/// With no device named, each tensor goes back to where it was saved from. For
/// a project that trains on a GPU, that is the GPU.
static bool returnsToDevice(const Context &Ctx, ValueId Loaded) {
  return !Ctx.Values.instruction(Loaded).Args.empty() &&
         Ctx.Flow.P.Traits.MovesModel && Ctx.Flow.P.Traits.Trains;
}

/// Whether the weights are one entry of the file. A file of bare weights is
/// often another project's, and saved from the host.
static bool isTrainingState(const Context &Ctx, ValueId Loaded, StepId Copy) {
  const ValueSet Shared = Ctx.Bytes.aliases(Loaded);
  return any_of(
      Ctx.Values.upstream(Ctx.Values.readBy(Copy),
                          [&](ValueId V) { return Shared.contains(V); }),
      [&](ValueId V) { return Ctx.Values.instruction(V).Op.IsPart; });
}

/// Whether the model that \p Copy fills has yet to go to the device.
static bool fillsHostModel(const Context &Ctx, StepId Copy) {
  const ArrayRef<StepId> Moves = Ctx.stepsUsing(UseKind::MoveModel);
  if (any_of(Moves, [&](StepId Move) { return Ctx.precedes(Move, Copy); }))
    return false;
  return !Moves.empty() || (Ctx.Flow.function(Copy).IsConstructor &&
                            Ctx.isInForwardPass(Ctx.Flow[Copy].Frame));
}

static Objection objectionTo(const Context &Ctx, ValueId Loaded, StepId &Copy) {
  if (!Ctx.Bytes.movesToDevice(Loaded) && !returnsToDevice(Ctx, Loaded))
    return Objection::unshown("is not known to be loaded onto a device");
  const ValueSet Handles = handlesOf(Ctx, Loaded);
  for (const ValueId V : Ctx.Bytes.aliases(Loaded))
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      if (I.isUse(UseKind::LoadInto))
        Copy = Reader;
      else if (Handles.contains(V) && Ctx.Flow.letsEscape(Reader) &&
               !Ctx.isInDriver(Reader))
        return Objection::needed("may be wanted on the device", Reader);
      else if (I.computes(Origin::Model) ||
               (I.Kind == Opcode::Mutate && I.Args.size() > 1 &&
                Handles.contains(V)))
        return Objection::needed("is computed with on the device", Reader);
    }
  if (!Copy)
    return Objection::unshown("is not known to be copied into a model");
  if (!Ctx.Bytes.movesToDevice(Loaded) && fillsHostModel(Ctx, Copy))
    return Objection::unshown("fills a model that is still on the host", Copy);
  if (const StepId Release = findReleaseByHand(Ctx, Handles, Copy))
    return Objection::needed("is released by hand", Release);
  return {};
}

void findLoadsOnDevice(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const ValueId V : Ctx.Values.ids()) {
      StepId Copy;
      if (!Ctx.Values.instruction(V).Op.Loads ||
          Silent.add(Ctx, Ctx.Values[V].Step, {}, objectionTo(Ctx, V, Copy)))
        continue;
      Finding &F = Found.emplace_back();
      F.At = Ctx.locationOf(V);
      F.Stores = F.Allocations = {F.At};
      F.Cure = Remedy::MoveToHost;
      F.Message = "this checkpoint is loaded onto the device only to be "
                  "copied, so the device holds its weights twice";
      if (!Ctx.Bytes.movesToDevice(V)) {
        F.note(F.At, "with no map_location, each tensor goes back to the "
                     "device that it was saved from");
        if (!isTrainingState(Ctx, V, Copy))
          F.Weighs = Weight::Minor;
      }
      F.note(Ctx.locationOf(Copy),
             "it is copied here, which works as well from the host");
      F.note(F.At, "load it with map_location=\"cpu\"");
    }
}

} // namespace tensorlife
