//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks for a folder that holds none of the listed files, but their namesakes.
///
//===----------------------------------------------------------------------===//

#include "project/CopiedDatabase.h"
#include "project/Project.h"
#include "support/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

/// Returns the file under \p Folder whose path ends as \p Original's does.
static std::optional<std::string> namesakeIn(StringRef Folder,
                                             StringRef Original) {
  for (size_t Slash = 0; Slash != StringRef::npos;
       Slash = Original.find('/', Slash + 1))
    if (std::string Path = (Folder + Original.substr(Slash)).str();
        sys::fs::is_regular_file(Path) && realPath(Path) != Original)
      return Path;
  return std::nullopt;
}

/// Looks from \p Start upwards, until a folder holds one of \p Listed.
static Error verifyAround(StringRef Start, ArrayRef<std::string> Listed,
                          StringRef Path) {
  for (StringRef Folder = Start; !isSharedFolder(Folder);
       Folder = sys::path::parent_path(Folder)) {
    if (any_of(Listed,
               [&](StringRef File) { return pathWithin(Folder, File); }))
      break;
    for (const std::string &File : Listed)
      if (const std::optional<std::string> Copy = namesakeIn(Folder, File))
        return createStringError(
            "'" + Path + "' belongs to another checkout: it lists '" + File +
            "' and not '" + *Copy +
            "'; generate the compilation database again for this one");
    if (sys::fs::exists(Folder + "/.git"))
      break;
  }
  return Error::success();
}

/// Whether a build that runs in \p Folder, or below it, wrote \p Commands.
static bool runsIn(const Database &Commands, StringRef Folder) {
  return any_of(Commands.source()->getCompileCommands(Commands.files().front()),
                [&](const Database::Command &Command) {
                  return sys::path::is_absolute(Command.Directory) &&
                         pathWithin(Folder, realPath(Command.Directory));
                });
}

Error tensorlife::verifyNotCopied(const Database &Commands) {
  std::vector<std::string> Listed;
  for (const std::string &File : Commands.files())
    if (sys::fs::exists(File))
      Listed.push_back(realPath(File));
  if (Listed.empty())
    return Error::success();

  const StringRef Path = Commands.origin()->Path;
  const std::string Folder = realPath(sys::path::parent_path(Path));
  if (!runsIn(Commands, Folder))
    if (Error E = verifyAround(Folder, Listed, Path))
      return E;

  // A build folder outside the checkout is shared with the copy, not copied.
  const std::string Current = currentFolder();
  const StringRef Parent = sys::path::parent_path(Folder);
  const bool IsInCheckout = any_of(Listed, [&](StringRef File) {
    return pathWithin(Folder, File) ||
           (pathWithin(Parent, File) && !pathWithin(Parent, Current) &&
            !isSharedFolder(Parent));
  });
  if (IsInCheckout || pathWithin(Folder, Current))
    return Error::success();
  return verifyAround(Current, Listed, Path);
}
