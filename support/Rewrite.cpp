//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Renames a new file over the old one, or writes in place where a new file
/// would lose its links, owner or attributes.
///
//===----------------------------------------------------------------------===//

#include "support/Rewrite.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"
#include <sys/xattr.h>

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral CopySuffix = ".tensorlife-%%%%%%";

Uninterrupted::Uninterrupted() {
  sigset_t All;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Before);
}

Uninterrupted::~Uninterrupted() { sigprocmask(SIG_SETMASK, &Before, nullptr); }

/// Makes \p Text all that the open file holds.
static std::error_code fill(int FD, StringRef Text) {
  raw_fd_ostream OS(FD, /*shouldClose=*/false, /*unbuffered=*/true);
  OS.seek(0);
  OS << Text;
  const std::error_code EC = OS.error();
  OS.clear_error();
  return EC ? EC : sys::fs::resize_file(FD, Text.size());
}

static std::error_code overwrite(StringRef Path, StringRef Old, StringRef New) {
  int FD = -1;
  if (const std::error_code EC =
          sys::fs::openFileForWrite(Path, FD, sys::fs::CD_OpenExisting))
    return EC;
  const std::error_code EC = fill(FD, New);
  // The old text still has its blocks, so it fits on a full disk.
  if (EC)
    (void)fill(FD, Old);
  (void)sys::fs::closeFile(FD);
  return EC;
}

/// Returns the names of a file's extended attributes, such as an ACL.
static std::string attributesOf(const std::string &Path) {
  std::string Names(size_t(1) << 16, '\0');
  Names.resize(std::max<ssize_t>(
      listxattr(Path.c_str(), Names.data(), Names.size()), 0));
  return Names;
}

/// Makes \p Copy like the file at \p Path, or says that it cannot be.
static bool imitate(const sys::fs::TempFile &Copy, StringRef Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status) || Status.getLinkCount() > 1)
    return false;
  const std::string Attributes = attributesOf(Path.str());
  return Attributes == attributesOf(Copy.TmpName) &&
         !StringRef(Attributes).contains("posix_acl") &&
         !sys::fs::changeFileOwnership(Copy.FD, Status.getUser(),
                                       Status.getGroup()) &&
         !sys::fs::setPermissions(Copy.FD, Status.permissions());
}

Error tensorlife::createFile(StringRef Path, StringRef Text) {
  Expected<sys::fs::TempFile> Copy =
      sys::fs::TempFile::create(Path + CopySuffix);
  if (!Copy)
    return Copy.takeError();
  if (const std::error_code EC = fill(Copy->FD, Text))
    return joinErrors(errorCodeToError(EC), Copy->discard());
  return Copy->keep(Path);
}

Error tensorlife::rewriteFile(StringRef Path, StringRef Old, StringRef New) {
  Expected<sys::fs::TempFile> Copy = sys::fs::TempFile::create(
      Path + CopySuffix, sys::fs::owner_read | sys::fs::owner_write);
  if (!Copy)
    return Copy.takeError();
  // If the process is killed while it writes in place, the copy is left.
  std::error_code EC = fill(Copy->FD, New);
  if (!EC && imitate(*Copy, Path))
    return Copy->keep(Path);
  if (!EC)
    EC = overwrite(Path, Old, New);
  return joinErrors(errorCodeToError(EC), Copy->discard());
}
