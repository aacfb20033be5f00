//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The training loop.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_TRAINER_H
#define TENSORLIFE_TRAINER_TRAINER_H

#include "Options.h"
#include "Processes.h"

namespace trainer {

/// Trains one stage of the model. The last tenth of \p Text is for validation.
void train(const Options &Chosen, std::string_view Text, const Stage &Own);

} // namespace trainer

#endif // TENSORLIFE_TRAINER_TRAINER_H
