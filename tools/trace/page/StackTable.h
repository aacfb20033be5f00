//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The frames, stacks and source lines of all of a page's processes, each once.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_PAGE_STACKTABLE_H
#define TENSORLIFE_TOOLS_TRACE_PAGE_STACKTABLE_H

#include "tools/trace/findings/Report.h"
#include "tools/trace/page/Excerpt.h"
#include <nlohmann/json.hpp>

namespace tensorlife::trace {

class StackTable {
public:
  /// The frame has to stay in place.
  size_t numberOf(const Process &Owner, const SourceFrame &Frame);
  /// The number of the frame that stands for the stack.
  size_t lineOf(const Process &Owner, format::StackId Stack);
  /// The number of the stack's innermost node, or zero if it is empty.
  size_t nodeOf(const Process &Owner, format::StackId Stack);

  /// "frames" has a place, a function, a depth, a source and a line for each.
  /// The depth is 0 for the user's code, 1 for Python's packages, and 2 for the
  /// rest. "nodes" has a caller's node and a frame for each. "sources" has
  /// "lines" by their numbers, and whether the file has "changed".
  nlohmann::json toJson() const;

private:
  nlohmann::json Frames = nlohmann::json::array();
  std::map<const SourceFrame *, size_t> FrameByAddress;
  std::map<std::pair<std::string, std::string>, size_t> FrameByName;
  std::map<std::pair<size_t, size_t>, size_t> Nodes;
  std::vector<Excerpt> Sources;
  std::map<std::string, size_t> SourceByPath;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_PAGE_STACKTABLE_H
