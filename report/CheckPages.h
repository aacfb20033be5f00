//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The pages of docs/checks, which are built into the program.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_CHECKPAGES_H
#define TENSORLIFE_REPORT_CHECKPAGES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

struct CheckPage {
  llvm::StringRef Check;
  llvm::StringRef Markdown;

  /// The first paragraph, on one line.
  std::string description() const;
  /// The first sentence.
  std::string summary() const;
};

/// In the order of their names.
llvm::ArrayRef<CheckPage> checkPages();

/// Prints the page of \p Check, or lists the checks if it is empty.
llvm::Error explain(llvm::StringRef Check, llvm::raw_ostream &OS);

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_CHECKPAGES_H
