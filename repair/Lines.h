//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The lines of a file's text, whatever ends them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_LINES_H
#define TENSORLIFE_REPAIR_LINES_H

#include "llvm/ADT/StringRef.h"

namespace tensorlife {
inline size_t startOfLine(llvm::StringRef File, size_t Offset) {
  return File.take_front(Offset).find_last_of("\r\n") + 1;
}

/// Where the text of the line ends that \p Offset is in.
inline size_t endOfLine(llvm::StringRef File, size_t Offset) {
  return std::min(File.find_first_of("\r\n", Offset), File.size());
}

inline size_t startOfNextLine(llvm::StringRef File, size_t Offset) {
  const size_t End = endOfLine(File, Offset);
  return End + (File.substr(End).starts_with("\r\n") ? 2 : 1);
}

inline llvm::StringRef indentationAt(llvm::StringRef File, size_t Offset) {
  return File.substr(startOfLine(File, Offset)).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

inline bool startsItsLine(llvm::StringRef File, size_t Offset) {
  return startOfLine(File, Offset) + indentationAt(File, Offset).size() ==
         Offset;
}

inline llvm::StringRef lineEndingBefore(llvm::StringRef File, size_t Offset) {
  const llvm::StringRef Before = File.take_front(startOfLine(File, Offset));
  return Before.ends_with("\r\n") ? "\r\n"
         : Before.ends_with("\r") ? "\r"
                                  : "\n";
}

} // namespace tensorlife

#endif // TENSORLIFE_REPAIR_LINES_H
