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
#include <cstdio>
#include <stdexcept>

using namespace trainer;

int main(int Count, char **Arguments) {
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
