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
#include <cstdint>

namespace tensorlife {

/// A check can only emit warnings, so one may stand for what it left out.
enum class Gap : uint8_t {
  None,          ///< The warning is a finding.
  Limit,         ///< The code is past a limit of the analysis.
  UnparsedCaller ///< A file that could not be parsed may call the code.
};

/// Starts the text of such a warning.
constexpr llvm::StringLiteral NotAnalysedPrefix = "not analysed: ";

} // namespace tensorlife

#endif // TENSORLIFE_IR_NOTANALYSED_H
