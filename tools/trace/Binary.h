//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An executable or shared library on disk, read with elfutils.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_BINARY_H
#define TENSORLIFE_TOOLS_TRACE_BINARY_H

#include "tools/trace/SourceFrame.h"
#include <memory>
#include <vector>

namespace tensorlife::trace {

class Binary {
public:
  /// Returns null if the file is missing or not ELF.
  static std::unique_ptr<Binary> open(const std::string &Path);
  virtual ~Binary() = default;

  /// In hexadecimal, or empty.
  virtual std::string buildId() const = 0;
  /// The function at an address, by the table of symbols alone.
  virtual std::string functionAt(uint64_t Address) = 0;
  /// The frames at an address from the innermost inlined one on, with Function,
  /// File and Line. There are none without debug information.
  virtual std::vector<SourceFrame> framesAt(uint64_t Address) = 0;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_BINARY_H
