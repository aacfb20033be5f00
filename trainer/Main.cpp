//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A byte-level language model that holds no tensor longer than it has to.
/// docs/trainer.md describes it.
///
//===----------------------------------------------------------------------===//

#include "Files.h"
#include "Processes.h"
#include "Trainer.h"
#include <climits>
#include <cstdio>
#include <malloc.h>
#include <stdexcept>

using namespace trainer;

/// libtorch caches no blocks on the CPU, and glibc would hand what each step
/// frees back to the kernel, only to fault it in again in the next.
static void reuseFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

int main(int Count, char **Arguments) {
  reuseFreedMemory();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return reportErrors([&] {
    const std::optional<Options> Chosen = parseOptions(Count, Arguments);
    if (!Chosen)
      return 0;
    const std::string Text = readFile(Chosen->Data);
    if (Text.empty())
      throw std::runtime_error("'" + Chosen->Data + "' is empty");
    return runStages(Chosen->Stages,
                     [&](const Stage &Own) { train(*Chosen, Text, Own); });
  });
}
