//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Identifies a compilation.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/Compilation.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace tensorlife;

Digest Compilation::key() const {
  std::vector<std::string> SearchPaths;
  for (const StringRef Variable : {"CPATH", "CPLUS_INCLUDE_PATH"})
    SearchPaths.push_back(sys::Process::GetEnv(Variable).value_or(""));
  return keyFor("compilation", File, Directory, Arguments, ForeignArguments,
                SearchPaths, IsGuessed, Switches, Words.AllocationFunctions,
                Words.DeallocationFunctions, Words.DeviceOwningTypes,
                Words.GuardTypes, Words.KeepingFunctions);
}
