//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The questions that a user can put to the engine.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_INQUIRY_H
#define TENSORLIFE_PROJECT_INQUIRY_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace tensorlife {

class Disk;
struct Project;

/// A line that the user asks about.
struct Inquiry {
  /// Reads "FILE:LINE", which a column may follow.
  static llvm::Expected<Inquiry> parse(llvm::StringRef Place);

  std::string File;
  unsigned Line = 0;
  bool WantsFacts = false; ///< Of the line's functions, in place of reasons.
};

llvm::Error answer(const Inquiry &Asked, const Project &P, Disk &Files,
                   unsigned Jobs, llvm::raw_ostream &OS);

/// A sentence for each piece of the unknown code that silences the most.
llvm::Expected<std::vector<std::string>>
describeSilencers(const Project &P, Disk &Files, unsigned Jobs);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_INQUIRY_H
