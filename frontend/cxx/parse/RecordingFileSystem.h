//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A file system that remembers every answer that it gave.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_RECORDINGFILESYSTEM_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_RECORDINGFILESYSTEM_H

#include "support/Disk.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace tensorlife {

class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  /// The files in \p Store are left out: their names are their digests.
  RecordingFileSystem(llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Real,
                      const Cache &Store)
      : ProxyFileSystem(std::move(Real)), Store(Store) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

  std::string absolute(const llvm::Twine &Path) const;

  /// Sorted by path.
  Inputs inputs() const;

private:
  /// Returns the entry for \p Path, or null if it is not to be recorded.
  Input *note(const llvm::Twine &Path, std::error_code Outcome);

  const Cache &Store;
  llvm::StringMap<Input> Seen;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_RECORDINGFILESYSTEM_H
