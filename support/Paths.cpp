//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Relates absolute paths that hold no dots and no links.
///
//===----------------------------------------------------------------------===//

#include "support/Paths.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

std::string tensorlife::absolutePath(StringRef Path) {
  SmallString<256> Result = Path;
  // On failure the path stays relative, and reading it reports the cause.
  (void)sys::fs::make_absolute(Result);
  sys::path::remove_dots(Result);
  // The configuration is found by walking up the path, which ".." misleads.
  SmallString<256> Direct = Result;
  sys::path::remove_dots(Direct, /*remove_dot_dot=*/true);
  return std::string(sys::fs::equivalent(Direct, Result) ? Direct : Result);
}

std::string tensorlife::realPath(StringRef Path) {
  SmallString<256> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

std::optional<StringRef> tensorlife::pathWithin(StringRef Folder,
                                                StringRef Path) {
  if (Path.consume_front(Folder.rtrim('/')) &&
      (Path.empty() || Path.consume_front("/")))
    return Path;
  return std::nullopt;
}

std::string tensorlife::relativePath(StringRef Folder, StringRef Path) {
  for (std::string Up; !Folder.empty(); Up += "../") {
    if (const std::optional<StringRef> Rest = pathWithin(Folder, Path))
      return Up + Rest->str();
    Folder = sys::path::parent_path(Folder);
  }
  return Path.str();
}

std::string tensorlife::currentFolder() {
  SmallString<256> Folder;
  return sys::fs::real_path(".", Folder) ? "/" : std::string(Folder);
}

bool tensorlife::isSharedFolder(StringRef Folder) {
  SmallString<256> Home, Temporary;
  sys::path::home_directory(Home);
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Temporary);
  return Folder.size() <= 1 || Folder == "/tmp" ||
         sys::fs::equivalent(Folder, Home) ||
         sys::fs::equivalent(Folder, Temporary);
}

static StringRef workingTreeAbove(StringRef Path) {
  while (!Path.empty() && !sys::fs::exists(Path + "/.git"))
    Path = sys::path::parent_path(Path);
  return Path;
}

std::string tensorlife::projectRoot(StringRef Source) {
  const std::string Current = currentFolder();
  const StringRef Here = workingTreeAbove(Current);
  const StringRef There = workingTreeAbove(Source);
  if (!Here.empty() && (There.empty() || pathWithin(Here, Source)))
    return Here.str();
  return There.empty() ? Current : There.str();
}

std::string tensorlife::percentEncoded(StringRef Path) {
  std::string Uri;
  for (const char C : Path)
    if (isAlnum(C) || StringRef("/-._~").contains(C))
      Uri += C;
    else
      Uri += "%" + toHex(StringRef(&C, 1));
  return Uri;
}
