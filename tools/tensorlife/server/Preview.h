//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Diagnostics for the time until a large project's analysis ends.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_PREVIEW_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_PREVIEW_H

#include "llvm/Support/JSON.h"
#include <set>

namespace tensorlife::server {

/// A file alone is analysed in a moment, but has too few findings, and some
/// false ones. This remembers how the whole project corrected them last time.
class Preview {
public:
  /// Takes the diagnostics of \p Text in the \p Whole project, and \p Alone.
  Preview(std::string Text, const llvm::json::Array &Whole,
          const llvm::json::Array &Alone);

  /// Corrects the diagnostics that the document at \p Uri has \p Alone, now
  /// that it reads \p Edited.
  llvm::json::Array correct(llvm::json::Array Alone, llvm::StringRef Uri,
                            llvm::StringRef Edited);

private:
  void follow(llvm::StringRef Uri, llvm::StringRef Edited);

  std::string Text;
  /// The diagnostics that took other files to find, with places in \c Text.
  std::vector<llvm::json::Object> Missed;
  /// The messages of those that other files refuted.
  std::set<std::string> Refuted;
};

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_PREVIEW_H
