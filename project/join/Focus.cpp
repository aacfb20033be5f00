//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the checks on the contexts that can reach the given files.
///
//===----------------------------------------------------------------------===//

#include "project/join/Focus.h"
#include "analysis/calls/CallGraph.h"
#include "checks/Checks.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;
using namespace tensorlife;

/// Whether \p I can be what a finding is about. A default constructor or a
/// getter of a number has no such instruction.
static bool handlesMemory(const Function &F, const Instruction &I) {
  switch (I.Kind) {
  case Opcode::Copy:
    return F.Variables[I.Args[0].Root].Kind != Storage::Temporary ||
           is_contained(I.Args[0].Path, Pointee);
  case Opcode::Compute:
    return I.Op.From != Origin::Initial && I.Op.From != Origin::Unknown;
  case Opcode::Call:
    return !I.Callee;
  default:
    return I.Kind == Opcode::Mutate || I.Kind == Opcode::SetMode;
  }
}

static bool hasInstruction(const Function &F,
                           function_ref<bool(const Instruction &)> Matches) {
  return any_of(F.Blocks, [&](const Block &B) {
    return any_of(B.Instructions, Matches);
  });
}

std::optional<Findings>
tensorlife::findInFocus(const Program &P, ArrayRef<std::string> Paths,
                        function_ref<bool(StringRef)> IsEnabled,
                        unsigned Jobs) {
  DenseSet<FileId> Files;
  for (const FileId File : P.Files.ids())
    if (binary_search(Paths, P.Files[File].Path))
      Files.insert(File);
  auto IsInFocus = [&](Location L) { return L && Files.contains(L.File); };

  const CallGraph Calls(P);
  FunctionList Inside, Handling;
  for (const FunctionId Id : P.Functions.ids()) {
    const Function &F = P.Functions[Id];
    if (hasInstruction(F,
                       [&](const Instruction &I) { return IsInFocus(I.At); }))
      Inside.push_back(Id);
    if (hasInstruction(
            F, [&](const Instruction &I) { return handlesMemory(F, I); }))
      Handling.push_back(Id);
  }
  // Every program of a project may run the trivial parts of a shared header.
  const FunctionSet Active = Calls.above(Handling);
  erase_if(Inside, [&](FunctionId Id) { return !Active.contains(Id); });

  const FunctionSet Leading = Calls.above(Inside);
  FunctionList LeftOut;
  auto IsWanted = [&](const Function &Driver) {
    const FunctionList Entries = CallGraph::calleesOf(P, Driver);
    if (any_of(Entries, [&](FunctionId F) { return Leading.contains(F); }))
      return true;
    append_range(LeftOut, Entries);
    return false;
  };
  Findings Found = runChecks(P, IsEnabled, {Jobs, IsWanted});

  const FunctionSet Shared = Calls.below(LeftOut);
  auto IsShared = [&](Location L) {
    return any_of(Shared, [&](FunctionId Id) {
      return P.Functions[Id].Text.contains(L);
    });
  };
  erase_if(Found, [&](const Finding &F) {
    return !IsInFocus(F.At) && F.StandsFor != Gap::None;
  });
  if (any_of(placesOf(Found), IsShared))
    return std::nullopt;
  erase_if(Found, [&](const Finding &F) { return !IsInFocus(F.At); });
  return Found;
}
