//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A Python file that is open in the editor.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_DOCUMENT_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_DOCUMENT_H

#include "tools/tensorlife/server/Preview.h"
#include "tools/tensorlife/server/StandIn.h"
#include "llvm/ADT/ArrayRef.h"

namespace tensorlife::server {

struct Document {
  std::string Uri;  ///< As the editor spells it.
  std::string Path; ///< The real path. There may be no file yet.
  std::string Root; ///< Its project's folder, or \c Path if it has none.
  int64_t Version = 0;
  std::string Text;
  StandIn Analysed; ///< It catches up with \c Text when an analysis starts.
  llvm::json::Array Actions; ///< From the last analysis of its project.
  /// Only in a large project, and after that was analysed.
  std::optional<Preview> Meanwhile;
  bool NeedsPreview = false;
};

using Documents = llvm::ArrayRef<Document *>;

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_DOCUMENT_H
