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

/// Goes up whenever the same bytes would mean other facts.
constexpr unsigned FactsVersion = 7;

/// Writes the paths of \p P's files, but not their text.
void writeFacts(const Program &P, llvm::raw_ostream &OS);

/// Fails on another version, and on bytes that end early or late. Other damage
/// is for the caller's checksum to find.
llvm::Expected<Program> readFacts(llvm::StringRef Bytes);

} // namespace tensorlife

#endif // TENSORLIFE_IR_SERIALIZATION_H
