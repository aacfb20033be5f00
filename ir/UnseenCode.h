//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the code that a build leaves out may refer to.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_UNSEENCODE_H
#define TENSORLIFE_IR_UNSEENCODE_H

#include "ir/Program.h"

namespace tensorlife {

/// Fills in those members of each UnseenCode that take the linked program.
void resolveUnseenCode(Program &P);

} // namespace tensorlife

#endif // TENSORLIFE_IR_UNSEENCODE_H
