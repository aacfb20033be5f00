//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Words the faults that the shim saw in calls of the CUDA runtime.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Finders.h"
#include "tools/trace/findings/Lines.h"
#include "tools/trace/findings/Workspaces.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::FaultKind;

static std::pair<FindingKind, std::string>
describe(const format::FaultRecord &Fault, const format::Site *Origin) {
  switch (Fault.Kind) {
  case FaultKind::DoubleFree:
    return {FindingKind::DoubleFree, " frees a block that was freed before"};
  case FaultKind::UseAfterFree:
    return {FindingKind::UseAfterFree, " touches memory that was freed"};
  case FaultKind::UnknownFree:
    return {FindingKind::UnknownFree,
            Origin ? " is given a pointer into the middle of a block"
                   : " is given " + formatHex(Fault.Address) +
                         ", which CUDA did not allocate"};
  case FaultKind::WrongFree:
  case FaultKind::Refusal:
    break;
  }
  format::Source From = Origin ? Origin->From : format::Source::Plain;
  return {FindingKind::WrongFree,
          From == format::Source::Tensor
              ? " is given a tensor's memory, which libtorch owns"
          : From == format::Source::Pinned
              ? " is given pinned memory, which needs cudaFreeHost"
              : " is given device memory, which needs cudaFree"};
}

static std::string describeRefusal(const format::FaultRecord &Fault) {
  return "a request for " + formatBytes(Fault.Address) +
         " failed on cuda:" + std::to_string(Fault.Device);
}

std::set<std::string> trace::describeProbes(const Trace &Run,
                                            Symbolizer &Symbols) {
  std::map<std::string, std::string> ByLine;
  for (const format::FaultRecord &Fault : Run.Faults)
    if (Fault.Kind == FaultKind::Refusal &&
        isProbe(Symbols.frames(Fault.Stack)))
      ByLine.try_emplace(Symbols.line(Fault.Stack).location(),
                         describeRefusal(Fault));
  std::set<std::string> Probes;
  for (const auto &[Line, Refusal] : ByLine)
    Probes.insert(std::string(Line).append(": ").append(Refusal).append(
        ", so libtorch looked for a cuDNN algorithm with a smaller workspace"));
  return Probes;
}

/// A probe takes the place of the failure before it, of which only the request
/// is still known.
static void describeFailuresBeforeProbes(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  for (unsigned Id = 0; Id < Run.Pools.size(); ++Id) {
    const format::Pool &Pool = Run.Pools[Id];
    if (!isProbe(Context.Symbols.frames(Pool.LastFailure.Stack)))
      continue;
    auto Last = std::find_if(
        Run.Faults.rbegin(), Run.Faults.rend(), [&](const auto &Fault) {
          return Fault.Kind == FaultKind::Refusal &&
                 Fault.Device == Pool.Index &&
                 !isProbe(Context.Symbols.frames(Fault.Stack));
        });
    if (Last != Run.Faults.rend())
      Context.add(FindingKind::OutOfMemory, Last->Stack, Id, Last->Address,
                  describeRefusal(*Last));
  }
}

void trace::describeFaults(const FinderContext &Context) {
  describeFailuresBeforeProbes(Context);
  std::set<std::pair<FaultKind, std::string>> Reported;
  for (const format::FaultRecord &Fault : Context.Run.Faults) {
    if (Fault.Kind == FaultKind::Refusal ||
        !Reported
             .emplace(Fault.Kind, Context.Symbols.line(Fault.Stack).location())
             .second)
      continue;
    const format::Site *Origin =
        Fault.Bytes ? &Context.Run.Sites[Fault.Site] : nullptr;
    auto [Kind, Text] = describe(Fault, Origin);
    Finding &New =
        Context.add(Kind, Fault.Stack, std::nullopt, Fault.Bytes,
                    printable(Context.Run.Strings[Fault.Call]) + Text);
    if (Origin) {
      New.Pool = Origin->Pool;
      New.Sites = {Fault.Site};
      New.Notes.push_back("the block of " + formatBytes(Fault.Bytes) +
                          " came from " +
                          describeFrame(Context.Symbols.line(Origin->Stack)));
    }
    if (Fault.FreeStack)
      New.Notes.push_back("it was freed at " +
                          describeFrame(Context.Symbols.line(Fault.FreeStack)));
  }
}
