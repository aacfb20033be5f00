//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where a model's weights are, and what holds them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_WEIGHTS_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_WEIGHTS_H

#include "analysis/Context.h"

namespace tensorlife {

/// Whether unknown code, such as an optimizer, gets \p Parameters, or their
/// gradients are looked at. To copy or to average them takes no gradient.
bool isTakenUp(const Context &Ctx, ValueId Parameters);

/// The pointers that a library's whole models are made with, for those that
/// stay on a device, and whose weights no graph or optimizer holds.
ValueList findResidentModels(const Context &Ctx);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_WEIGHTS_H
