//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns one translation unit's facts into bytes and back.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_SERIALIZATION_H
#define TENSORLIFE_IR_SERIALIZATION_H

#include "ir/Program.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// Writes the paths of \p P's files, but not their text.
std::string writeFacts(const Program &P);

/// Reads what this build wrote. Fails on bytes that end early or late; other
/// damage is for the caller's checksum to find.
llvm::Expected<Program> readFacts(llvm::StringRef Bytes);

} // namespace tensorlife

#endif // TENSORLIFE_IR_SERIALIZATION_H
