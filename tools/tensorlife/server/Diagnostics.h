//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Findings as the diagnostics and the quick fixes of the protocol.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_DIAGNOSTICS_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_DIAGNOSTICS_H

#include "ir/Report.h"
#include "tools/tensorlife/server/Document.h"
#include "llvm/Support/JSON.h"

namespace tensorlife::server {

/// What the checks say of one document. Its places are in the stand-ins.
struct Verdict {
  struct Item {
    Report Detail;
    bool IsError = false;
  };
  std::string Problem; ///< Why it was not checked, if so.
  std::vector<Item> Items;
};

/// Returns an object for each of \p Open, with the arrays "diagnostics" and
/// "actions". An action names its diagnostic.
llvm::json::Array describe(Documents Open, llvm::ArrayRef<Verdict> Verdicts);

/// Those of \p Actions whose diagnostic lies on the lines \p First to \p Last.
llvm::json::Array actionsOnLines(const llvm::json::Array &Actions,
                                 int64_t First, int64_t Last);

/// The line of the "start" or "end" of the member "range" of \p Located.
std::optional<int64_t> lineOf(const llvm::json::Object &Located,
                              llvm::StringRef Side);

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_DIAGNOSTICS_H
