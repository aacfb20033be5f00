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

void trace::describeFaults(const FinderContext &Context) {
  std::set<std::pair<FaultKind, std::string>> Reported;
  for (const format::FaultRecord &Fault : Context.Run.Faults) {
    if (!Reported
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
