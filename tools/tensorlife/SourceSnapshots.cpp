//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares a file's identity, size and time with those at its first read.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/SourceSnapshots.h"
#include "llvm/ADT/SmallString.h"

using namespace llvm;
using namespace tensorlife;

ErrorOr<std::unique_ptr<vfs::File>>
SourceSnapshots::openFileForRead(const Twine &Path) {
  ErrorOr<std::unique_ptr<vfs::File>> File =
      ProxyFileSystem::openFileForRead(Path);
  SmallString<256> RealPath;
  if (File && !getRealPath(Path, RealPath))
    if (ErrorOr<vfs::Status> Status = (*File)->status())
      StatusByRealPath.try_emplace(RealPath, *Status);
  return File;
}

bool SourceSnapshots::isUnchanged(StringRef RealPath) {
  auto Snapshot = StatusByRealPath.find(RealPath);
  ErrorOr<vfs::Status> Now = status(RealPath);
  if (Snapshot == StatusByRealPath.end() || !Now)
    return false;
  const vfs::Status &Then = Snapshot->second;
  return Now->equivalent(Then) && Now->getSize() == Then.getSize() &&
         Now->getLastModificationTime() == Then.getLastModificationTime();
}
