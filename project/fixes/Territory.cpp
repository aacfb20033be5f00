//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the top of a project from its database, the current folder, and its
/// sources.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/Territory.h"
#include "project/Project.h"
#include "support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

static bool hasAny(StringRef Folder, ArrayRef<StringRef> Names) {
  return any_of(Names, [&](StringRef Name) {
    return sys::fs::exists(Folder + "/" + Name);
  });
}

/// The working tree around the real path \p Folder, or else the outermost
/// folder with a build file, or else \p Folder.
static std::string treeAround(StringRef Folder) {
  StringRef Top = Folder;
  for (; !isSharedFolder(Folder); Folder = sys::path::parent_path(Folder)) {
    if (hasAny(Folder, {".git"}))
      return Folder.str();
    if (hasAny(Folder, {"CMakeLists.txt", "Makefile", "meson.build",
                        "MODULE.bazel", "WORKSPACE", "setup.py",
                        "pyproject.toml", "compile_flags.txt"}))
      Top = Folder;
  }
  return Top.str();
}

static std::string treeOfFile(StringRef Path) {
  return treeAround(realPath(sys::path::parent_path(Path)));
}

/// Whether \p Path leads through \p Top, even if a link there leads out again.
static bool leadsThrough(StringRef Top, StringRef Path) {
  for (; !Path.empty(); Path = sys::path::parent_path(Path))
    if (pathWithin(Top, realPath(Path)))
      return true;
  return false;
}

void Territory::add(const Project &P) {
  std::vector<std::string> Sources;
  for (const ProjectFile &File : P.Files) {
    if (File.Role == ProjectFile::Named)
      Named.insert(realPath(File.Path));
    if (File.isReported())
      Sources.push_back(absolutePath(File.Path));
  }

  bool HasTop = false;
  for (const std::string &Asked : P.Folders)
    if (sys::fs::is_directory(Asked)) {
      Folders.insert(treeAround(Asked));
      HasTop = true;
    } else {
      Named.insert(Asked);
    }
  if (HasTop)
    return;

  std::vector<std::string> Starts;
  if (const std::optional<Input> &Origin = P.Commands.origin()) {
    const std::string Folder = realPath(sys::path::parent_path(Origin->Path));
    // What a build generates says nothing of where the project is.
    auto IsInside = [&](StringRef Path) { return leadsThrough(Folder, Path); };
    if (hasAny(Folder, {"CMakeCache.txt", "build.ninja"}) &&
        !hasAny(Folder, {"CMakeLists.txt", ".git"}) &&
        !all_of(Sources, IsInside))
      erase_if(Sources, IsInside);
    // A working tree around the build may merely hold that of the sources.
    const std::string Top = treeAround(Folder);
    if (!all_of(Sources, [&](StringRef Path) {
          const std::string Own = treeOfFile(Path);
          return Own != Top && pathWithin(Top, Own) && hasAny(Own, {".git"});
        }))
      Starts.push_back(Folder);
  }
  Starts.push_back(currentFolder());

  for (const std::string &Start : Starts)
    if (const std::string Top = treeAround(Start);
        !isSharedFolder(Top) && any_of(Sources, [&](StringRef Path) {
          return leadsThrough(Top, Path);
        })) {
      Folders.insert(Top);
      return;
    }
  for (const std::string &Source : Sources)
    Folders.insert(treeOfFile(Source));
}

/// A checkout that was copied with hard links shares its files.
bool Territory::holdsEveryLinkTo(StringRef Path) const {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status) || Status.getLinkCount() == 1)
    return true;
  std::set<std::string> Links{Path.str()};
  for (const std::string &Folder : Folders) {
    std::error_code EC;
    for (sys::fs::recursive_directory_iterator
             Entry(Folder, EC, /*follow_symlinks=*/false),
         End;
         Entry != End && Links.size() < Status.getLinkCount();
         Entry.increment(EC))
      if (Entry->type() == sys::fs::file_type::regular_file &&
          sys::fs::equivalent(Entry->path(), Path))
        Links.insert(Entry->path());
  }
  return Links.size() >= Status.getLinkCount();
}

Error Territory::verify(StringRef Path) const {
  auto Refuse = [&](const Twine &Cause, StringRef Remedy) {
    return createStringError("left '" + Path + "' alone, because " + Cause +
                             " outside the project in '" +
                             join(Folders, "', '") + "'; " + Remedy);
  };
  if (!Named.count(Path.str()) && none_of(Folders, [&](StringRef Folder) {
        return pathWithin(Folder, Path);
      }))
    return Refuse("it lies", "name the file to have it fixed");
  if (!holdsEveryLinkTo(Path))
    return Refuse("it has a hard link",
                  "replace it by a copy to have it fixed");
  return Error::success();
}
