//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writing fixes to the user's files.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_FIXAPPLIER_H
#define TENSORLIFE_TOOLS_TENSORLIFE_FIXAPPLIER_H

#include "store/Digest.h"
#include "clang/Tooling/Core/Replacement.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <map>
#include <string>
#include <vector>

namespace tensorlife {

/// The edits that repair one finding. They name their files by real path.
using Fix = std::vector<clang::tooling::Replacement>;

/// Collects fixes and writes them, leaving every other byte as it is.
class FixApplier {
public:
  /// \p Analysed has the digest of each file's text as it was parsed. A fix is
  /// a list of byte offsets, and would corrupt any other.
  explicit FixApplier(const llvm::StringMap<Digest> &Analysed)
      : Analysed(Analysed) {}

  /// Takes all of \p Edits or none. Returns false if they overlap an earlier
  /// fix, and an error if one of their files must not be edited.
  llvm::Expected<bool> add(const Fix &Edits);

  /// Replaces each edited file in one step.
  llvm::Error write() const;

private:
  struct EditedFile {
    std::string Original;
    std::vector<clang::tooling::Replacement> Edits;
  };

  llvm::Error open(llvm::StringRef Path);

  const llvm::StringMap<Digest> &Analysed;
  std::map<std::string, EditedFile, std::less<>> Files;
};

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_FIXAPPLIER_H
