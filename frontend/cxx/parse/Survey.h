//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A quick look at a file, to plan its parse.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_SURVEY_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_SURVEY_H

#include "frontend/UnitFacts.h"
#include "frontend/cxx/commands/Compilation.h"

namespace tensorlife {

/// What the preprocessor finds when it takes every system header for empty.
struct Survey {
  /// Equal for files whose flags let them share headers.
  Digest LibraryOptions;
  /// The library headers that are worth sharing, in an order that does not
  /// depend on the file's. This is a guess, which the parse verifies.
  std::vector<std::string> Headers;
  /// How many of them, at the front, are libtorch's.
  unsigned TorchHeaders = 0;
  /// The file as a unit without facts. It is \c Skipped if it is certain to use
  /// no library but the standard one.
  UnitFacts Unparsed;

  template <typename IO> void map(IO &Fields) {
    Fields(LibraryOptions, Headers, TorchHeaders, Unparsed);
  }
};

Survey survey(const Compilation &Job, const Cache &Store);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_SURVEY_H
