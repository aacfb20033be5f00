//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How the checks say that they could not do their job.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_NOTANALYSED_H
#define TENSORLIFE_IR_NOTANALYSED_H

#include "llvm/ADT/StringRef.h"

namespace tensorlife {

/// Starts the warning about a function that was left out. A check can only
/// emit warnings, so the command tells this one from a finding by its text.
constexpr llvm::StringLiteral NotAnalysedPrefix = "not analysed: ";

} // namespace tensorlife

#endif // TENSORLIFE_IR_NOTANALYSED_H
