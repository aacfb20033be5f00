//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The source lines that a page shows.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_PAGE_EXCERPT_H
#define TENSORLIFE_TOOLS_TRACE_PAGE_EXCERPT_H

#include "tools/trace/SourceFrame.h"
#include <map>
#include <vector>

namespace tensorlife::trace {

/// The lines of one file that frames point at.
class Excerpt {
public:
  /// Reads the frame's file, unless that is no source or may not be what ran.
  Excerpt(const SourceFrame &Frame, uint64_t StartUnixNanos);

  /// Takes a line, and so many on each side of it.
  void take(unsigned Line, unsigned Context);

  /// Whether the file is newer than the run, or than its binary.
  bool hasChanged() const { return Changed; }
  /// Printable, and by their numbers.
  const std::map<unsigned, std::string> &lines() const { return Taken; }

private:
  std::vector<std::string> All;
  std::map<unsigned, std::string> Taken;
  bool Changed = false;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_PAGE_EXCERPT_H
