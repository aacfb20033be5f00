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

#ifndef TENSORLIFE_PROJECT_FIXES_FIXAPPLIER_H
#define TENSORLIFE_PROJECT_FIXES_FIXAPPLIER_H

#include "project/fixes/EditedText.h"
#include "support/Disk.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <map>

namespace tensorlife {

/// The edits that repair one finding. They name their files by real path.
using Fix = std::vector<clang::tooling::Replacement>;

/// Collects fixes and writes them, leaving every other byte as it is.
class FixApplier {
public:
  enum Purpose { Writing, Showing };

  /// \p Analysed has the digest of each file's text as it was parsed. A fix is
  /// a list of byte offsets, and would corrupt any other.
  explicit FixApplier(const llvm::StringMap<Digest> &Analysed,
                      Purpose Aim = Writing)
      : Analysed(&Analysed), Aim(Aim) {}

  /// Takes all of \p Edits or none. Returns false if they overlap an earlier
  /// fix, and an error if one of their files must not be edited.
  llvm::Expected<bool> add(const Fix &Edits);

  /// The text of each edited file.
  Drafts drafts() const;
  /// \p Path has to be among those.
  const EditedText &textOf(llvm::StringRef Path) const {
    return Files.find(Path)->second;
  }

  /// Makes those the texts that further fixes refer to.
  void settle();
  /// Where \p Offset in the file at \p Path will be after \c settle.
  unsigned shifted(llvm::StringRef Path, unsigned Offset) const;

  /// Rewrites all of the edited files or none. An interrupt waits for that.
  llvm::Error write() const;

  /// Prints a unified diff, and returns the folder that it applies in: the
  /// current one if that holds every edited file, or else \p Root or above.
  std::string printPatch(llvm::StringRef Root, llvm::raw_ostream &OS) const;

private:
  llvm::Expected<EditedText &> open(llvm::StringRef Path);

  const llvm::StringMap<Digest> *Analysed;
  Purpose Aim;
  std::map<std::string, EditedText, std::less<>> Files;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_FIXAPPLIER_H
