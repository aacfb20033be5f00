//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A folder of checkpoints, each of which appears whole or not at all.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_CHECKPOINTS_H
#define TENSORLIFE_TRAINER_CHECKPOINTS_H

#include "Processes.h"
#include <cstdint>
#include <optional>

namespace trainer {

/// Each stage's state is in FOLDER/step-N/stage-K. Nothing is ever overwritten
/// or removed.
class Checkpoints {
public:
  /// \p Settings are what a run has to share with the one that it resumes.
  Checkpoints(std::string Folder, const Stage &Own, std::string Settings);

  /// This stage's part of the newest one. Throws if that cannot be trusted.
  std::optional<std::string> readNewest() const;

  /// Every stage writes its part. When all have, one of them publishes it.
  void write(const std::string &State) const;
  void publish(int64_t Step) const;

private:
  std::string Folder, Part, Settings;
};

} // namespace trainer

#endif // TENSORLIFE_TRAINER_CHECKPOINTS_H
