//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Noticing that a file changed after it was analysed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SOURCESNAPSHOTS_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SOURCESNAPSHOTS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace tensorlife {

/// A file system that remembers the state of each file when it was first read.
/// A fix is a list of byte offsets, and would corrupt a file saved since then.
class SourceSnapshots : public llvm::vfs::ProxyFileSystem {
public:
  using ProxyFileSystem::ProxyFileSystem;

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

  /// Whether the file at \p RealPath was read, and is still as it was then.
  bool isUnchanged(llvm::StringRef RealPath);

private:
  llvm::StringMap<llvm::vfs::Status> StatusByRealPath;
};

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SOURCESNAPSHOTS_H
