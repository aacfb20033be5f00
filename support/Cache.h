//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A folder of entries that any number of processes may share.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_CACHE_H
#define TENSORLIFE_SUPPORT_CACHE_H

#include "support/Record.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// An entry appears in one step, and is verified whenever it is read. So
/// nothing needs a lock, and whatever goes wrong is only a miss.
class Cache {
public:
  /// A cache that holds nothing and keeps nothing.
  Cache() = default;
  explicit Cache(llvm::StringRef Folder);

  /// $TENSORLIFE_CACHE_DIR, or else a folder in the user's cache. It is empty
  /// if the user has none.
  static std::string defaultFolder();

  bool isEnabled() const { return !Folder.empty(); }

  /// Creates the folder, and says why nothing can be stored there, if so.
  llvm::Error prepareForWriting() const;

  template <typename T> std::optional<T> load(Digest Key) const {
    const std::optional<std::string> Bytes = read(Key);
    return Bytes ? decode<T>(*Bytes) : std::nullopt;
  }
  template <typename T> void store(Digest Key, const T &Value) const {
    write(Key, encode(Value));
  }
  /// Stores \p Value under its own digest, so that its users share one copy.
  template <typename T> Digest share(const T &Value) const {
    const std::string Bytes = encode(Value);
    const Digest Key = keyFor("shared", Bytes);
    write(Key, Bytes);
    return Key;
  }

  /// Returns an unused path in the folder, for a file that \c adopt will take.
  std::string scratchPath() const;
  /// Moves a file that Clang must read by path to \c pathOf its digest.
  std::optional<Digest> adopt(llvm::StringRef ScratchPath) const;
  std::string pathOf(Digest Key) const;
  bool owns(llvm::StringRef Path) const;

  /// Removes the entries that were used longest ago, down to \p MaxBytes.
  void prune(uint64_t MaxBytes) const;

private:
  std::string entryPrefix() const;
  std::optional<std::string> read(Digest Key) const;
  void write(Digest Key, llvm::StringRef Bytes) const;

  std::string Folder;
};

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_CACHE_H
