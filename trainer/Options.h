//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The command line.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_OPTIONS_H
#define TENSORLIFE_TRAINER_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>

namespace trainer {

struct Options {
  std::string Data, Checkpoints, Hook, Device = "cpu";
  int64_t Steps = 500, Seed = 0, Stages = 1;
  int64_t Layers = 2, Width = 128, Batch = 16, Length = 32;
  int64_t EpochSteps = 100, ValidationBatches = 4, PrintEvery = 20;
  int64_t LossScale = 65536, ScaleEvery = 200;
  int64_t GcEvery = -1;
};

/// Returns nothing after --help. Throws on a mistake.
std::optional<Options> parseOptions(int Count, char **Arguments);

} // namespace trainer

#endif // TENSORLIFE_TRAINER_OPTIONS_H
