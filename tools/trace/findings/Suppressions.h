//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The findings that the user knows of and does not want to see.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_SUPPRESSIONS_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_SUPPRESSIONS_H

#include "tools/trace/findings/Finding.h"

namespace tensorlife::trace {

class Suppressions {
public:
  /// Adds "KIND:PATTERN", or returns what is wrong with it.
  std::optional<Error> add(std::string_view Rule);
  /// Adds a rule from each line that is not blank or a comment.
  std::optional<Error> addFile(const std::string &Path);

  /// Whether a pattern matches the file, "file:line" or function of any frame.
  bool hides(const Finding &Found, const SourceStack &Stack) const;

private:
  struct Rule {
    std::string Kind, Pattern;
  };
  std::vector<Rule> Rules;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_SUPPRESSIONS_H
