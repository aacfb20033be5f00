//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a result was computed from, and whether that is still so.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_DISK_H
#define TENSORLIFE_SUPPORT_DISK_H

#include "support/Cache.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"
#include <map>

namespace tensorlife {

/// One thing that a computation learnt from the file system.
struct Input {
  enum StateType : uint8_t {
    Absent, ///< A header that appeared here would hide the one that was used.
    Present,
    Read
  };
  std::string Path;
  StateType State = Absent;
  Digest Content;

  template <typename IO> void map(IO &Fields) { Fields(Path, State, Content); }
};
using Inputs = std::vector<Input>;

/// Edited texts that are not on the disk yet, by their files' real paths.
using Drafts = llvm::StringMap<std::string>;

/// The files as one run sees them. It goes by their content and never by their
/// times, and looks at each only once.
class Disk {
public:
  /// \p Edited stands in for the files that it names.
  explicit Disk(const Cache &Store, Drafts Edited = {});

  const Drafts &drafts() const { return Edited; }

  std::optional<Digest> digestOf(llvm::StringRef Path);

  /// The file's text, if its digest is \p Content. It lives as long as this.
  std::optional<llvm::StringRef> textOf(llvm::StringRef Path, Digest Content);

  bool isCurrent(const Input &In);
  /// Whether the \c Inputs that the cache shares as \p Key are all current.
  bool areCurrent(Digest Key);

private:
  struct Text {
    std::unique_ptr<llvm::MemoryBuffer> Buffer;
    Digest Content;
  };

  const Cache &Store;
  const Drafts Edited;
  llvm::StringMap<bool> Existence;
  llvm::StringMap<std::optional<Digest>> Digests;
  llvm::StringMap<Text> Texts;
  std::map<Digest, bool> Verdicts;
};

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_DISK_H
