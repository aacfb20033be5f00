//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// 'tensorlife report FOLDER' without the formats that need a library. It adds
/// each device's exact totals.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Formats.h"
#include <iostream>

using namespace tensorlife::trace;

int main(int Argc, char **Argv) {
  if (Argc != 2) {
    std::cerr << "Usage: judge FOLDER\n";
    return 2;
  }
  Report Whole(findTraces(Argv[1]), {}, {});
  writeText(Whole, std::cout);
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    for (unsigned Pool = 0; Pool < Each->Run.Pools.size(); ++Pool)
      std::cout << "shim: " << Each->Run.poolName(Pool) << " peak "
                << Each->Run.Pools[Pool].PeakBytes << " live "
                << Each->Run.Pools[Pool].LiveBytes << '\n';
  return static_cast<int>(Whole.verdict());
}
