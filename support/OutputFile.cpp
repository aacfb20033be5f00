//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells what an output would replace, and replaces it in one step.
///
//===----------------------------------------------------------------------===//

#include "support/OutputFile.h"
#include "support/Paths.h"
#include "support/Rewrite.h"
#include "support/SourceNames.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

static Error cannotWrite(StringRef Path, const Twine &Cause) {
  return createStringError("cannot write '" + Path + "': " + Cause);
}

/// Whether \p Path is a pipe or a device such as /dev/null, which keeps
/// nothing.
static bool isStream(StringRef Path) {
  return is_contained(
      {sys::fs::file_type::character_file, sys::fs::file_type::fifo_file},
      sys::fs::get_file_type(Path));
}

static bool isNamedAsSource(StringRef Path) {
  return isCxxFile(Path) ||
         is_contained({".c", ".py"}, sys::path::extension(Path));
}

Error tensorlife::verifyOutput(StringRef Path, StringRef Flag,
                               function_ref<bool(StringRef)> IsOwnKind) {
  if (Path == "-" || isStream(Path))
    return Error::success();
  if (sys::fs::is_symlink_file(Path) && !sys::fs::exists(Path))
    return cannotWrite(Path, "it is a link to nothing; name another file");
  if (!sys::fs::exists(Path)) {
    const StringRef Folder = sys::path::parent_path(Path);
    if (Folder.empty() || sys::fs::is_directory(Folder))
      return Error::success();
    return cannotWrite(Path, "its folder does not exist; create it");
  }
  if (!sys::fs::is_regular_file(Path))
    return createStringError("'" + Path + "' is no file; name one for " + Flag);

  const auto Old = MemoryBuffer::getFile(Path);
  if (!Old)
    return cannotWrite(Path, Old.getError().message() + "; name another file");
  const StringRef Text = (*Old)->getBuffer();
  if (Text.empty() ? !isNamedAsSource(realPath(Path)) : IsOwnKind(Text))
    return Error::success();
  return createStringError("refusing to overwrite '" + Path + "', which " +
                           Flag +
                           " did not write; name another file, or delete it");
}

/// The real path that \p Path has, or will have once it is written.
static std::string destinationOf(StringRef Path) {
  const std::string Absolute = absolutePath(Path);
  return realPath(realPath(sys::path::parent_path(Absolute)) + "/" +
                  sys::path::filename(Absolute).str());
}

Error tensorlife::verifyDistinct(StringRef Path, StringRef Other,
                                 StringRef Flags) {
  if (Path.empty() || Other.empty() || isStream(Path) ||
      (destinationOf(Path) != destinationOf(Other) &&
       !sys::fs::equivalent(Path, Other)))
    return Error::success();
  return createStringError(Flags + " both name '" + Path +
                           "'; give each a file of its own");
}

static Error writeStream(StringRef Path, StringRef Bytes) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC, sys::fs::CD_OpenExisting);
  if (EC)
    return errorCodeToError(EC);
  OS << Bytes;
  OS.close();
  EC = OS.error();
  OS.clear_error();
  return errorCodeToError(EC);
}

static Error replace(StringRef Path, StringRef Bytes) {
  if (isStream(Path))
    return writeStream(Path, Bytes);
  if (!sys::fs::exists(Path))
    return createFile(Path, Bytes);
  // A mapped file would change while it is written in place.
  const auto Old = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                         /*RequiresNullTerminator=*/true,
                                         /*IsVolatile=*/true);
  if (!Old)
    return errorCodeToError(Old.getError());
  const Uninterrupted UntilDone;
  return rewriteFile(realPath(Path), (*Old)->getBuffer(), Bytes);
}

Error tensorlife::writeFile(StringRef Path, StringRef Bytes) {
  if (Path == "-")
    outs() << Bytes;
  else if (Error E = replace(Path, Bytes))
    return cannotWrite(Path, toString(std::move(E)) +
                                 "; name a file in a writable folder that has "
                                 "room for it");
  return Error::success();
}
