//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A file's text with edits, and the patch that they amount to.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FIXES_EDITEDTEXT_H
#define TENSORLIFE_PROJECT_FIXES_EDITEDTEXT_H

#include "clang/Tooling/Core/Replacement.h"
#include "llvm/Support/raw_ostream.h"
#include <string>
#include <vector>

namespace tensorlife {

class EditedText {
public:
  explicit EditedText(std::string Original) : Original(std::move(Original)) {}

  /// Makes the result so far the text that further edits refer to.
  void settle();
  /// Where \p Offset will be after \c settle.
  unsigned shifted(unsigned Offset) const;

  bool conflictsWith(const clang::tooling::Replacement &Edit) const;
  /// Takes \p Edit, unless it has it already. It must not conflict.
  void add(const clang::tooling::Replacement &Edit);

  bool isEdited() const { return !Edits.empty() || !Settled.empty(); }
  llvm::StringRef original() const { return Original; }
  std::string result() const;
  /// The parts of the result that edits have written.
  std::vector<clang::tooling::Range> editedRanges() const {
    return Settled.merge(pending()).getAffectedRanges();
  }

  /// Prints a unified diff for the file at the relative path \p Name.
  void printPatch(llvm::StringRef Name, llvm::raw_ostream &OS) const;

private:
  clang::tooling::Replacements pending() const;

  std::string Original;
  clang::tooling::Replacements Settled;
  /// They apply after those. By their place, and at one place in the order in
  /// which they came.
  std::vector<clang::tooling::Replacement> Edits;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_EDITEDTEXT_H
