//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the members that hold a module's weights, wherever it is built.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_WEIGHTMEMBERS_H
#define TENSORLIFE_IR_WEIGHTMEMBERS_H

#include "ir/Program.h"

namespace tensorlife {

/// The members that modules store nothing but trainable parameters in, and that
/// no module freezes.
llvm::DenseSet<Selector> findWeightMembers(const Program &P);

} // namespace tensorlife

#endif // TENSORLIFE_IR_WEIGHTMEMBERS_H
