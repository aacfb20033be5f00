//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// 'tensorlife report FOLDER' without the formats that need a library. It adds
/// the exact totals of each device's tensors.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Formats.h"
#include <iostream>

using namespace tensorlife::trace;

/// PyTorch's totals leave out what cuBLAS allocates for itself.
static void printTensorTotals(const Trace &Run, unsigned Pool) {
  uint64_t Peak = Run.Pools[Pool].PeakBytes, Live = Run.Pools[Pool].LiveBytes;
  for (tensorlife::format::SiteId Id = 0; Id < Run.Sites.size(); ++Id) {
    const tensorlife::format::Site &Site = Run.Sites[Id];
    if (Site.Pool == Pool && Site.From != tensorlife::format::Source::Tensor) {
      Peak -= Run.bytesAtPeak(Id);
      Live -= Site.LiveBytes;
    }
  }
  std::cout << "shim: " << Run.poolName(Pool) << " peak " << Peak << " live "
            << Live << '\n';
}

int main(int Argc, char **Argv) {
  if (Argc != 2) {
    std::cerr << "Usage: judge FOLDER\n";
    return 2;
  }
  Report Whole(findTraces(Argv[1]), {}, {});
  writeText(Whole, std::cout);
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    for (unsigned Pool = 0; Pool < Each->Run.Pools.size(); ++Pool)
      printTensorTotals(Each->Run, Pool);
  return static_cast<int>(Whole.verdict());
}
