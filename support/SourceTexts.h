//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The user's files, with the lines and columns of their offsets.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_SOURCETEXTS_H
#define TENSORLIFE_SUPPORT_SOURCETEXTS_H

#include "support/Disk.h"
#include "llvm/ADT/StringMap.h"
#include <functional>
#include <string>
#include <vector>

namespace tensorlife {

/// All of these count from one.
struct LineAndColumn {
  unsigned Line = 1;
  unsigned ByteColumn = 1;  ///< As compilers count.
  unsigned UTF16Column = 1; ///< As editors count, without a byte order mark.
};

/// Reads each file once. One that cannot be read is taken to be empty.
class SourceTexts {
public:
  /// \p Edited stands in for the files that it names.
  explicit SourceTexts(Drafts Edited = {}) : Edited(std::move(Edited)) {}

  llvm::StringRef textOf(llvm::StringRef Path) { return open(Path).Text; }

  LineAndColumn locate(llvm::StringRef Path, unsigned Offset);

  /// Makes locate() take offsets into a text that was drawn from the file at
  /// \p Path. \p OffsetInFile says where each of its bytes is written there.
  void relocate(llvm::StringRef Path,
                std::function<unsigned(unsigned)> OffsetInFile) {
    open(Path).OffsetInFile = std::move(OffsetInFile);
  }

private:
  struct File {
    std::string Text;
    std::vector<unsigned> LineStarts;
    std::function<unsigned(unsigned)> OffsetInFile;
  };

  File &open(llvm::StringRef Path);

  Drafts Edited;
  llvm::StringMap<File> Files;
};

/// Replaces the bytes that are not UTF-8, as JSON requires.
std::string toUTF8(llvm::StringRef Text);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_SOURCETEXTS_H
