//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Matches paths as Ruff does, and asks git what it ignores.
///
//===----------------------------------------------------------------------===//

#include "project/Exclusions.h"
#include "support/Git.h"
#include "support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

void Exclusions::addIgnored(StringRef Folder) const {
  // Nothing is ignored outside a working tree, or in a folder that is itself.
  const std::string Listed =
      expectedToOptional(git(Folder, {"ls-files", "-z", "--others", "--ignored",
                                      "--exclude-standard", "--directory"}))
          .value_or("");
  for (const StringRef Entry : split(Listed, '\0'))
    if (!Entry.empty())
      Ignored.insert((Folder + "/" + Entry.rtrim('/')).str());
}

/// Git says nothing of a working tree that lies in the folder it is asked
/// about.
void Exclusions::addNestedTrees(StringRef Path) const {
  for (StringRef Folder = sys::path::parent_path(Path);
       !Folder.empty() && !Wanted.contains(Folder) &&
       Visited.insert(Folder).second;
       Folder = sys::path::parent_path(Folder))
    if (sys::fs::exists(Folder + "/.git") &&
        any_of(Wanted.keys(),
               [&](StringRef Named) { return pathWithin(Named, Folder); }))
      addIgnored(Folder);
}

Expected<Exclusions> Exclusions::create(ArrayRef<std::string> Patterns,
                                        ArrayRef<std::string> Named) {
  Exclusions Result;
  Result.Base = currentFolder();
  for (const StringRef Pattern : Patterns) {
    Expected<GlobPattern> Glob = GlobPattern::create(Pattern.trim().rtrim('/'));
    if (!Glob)
      return createStringError("cannot use --exclude '" + Pattern +
                               "': " + toString(Glob.takeError()));
    Result.Globs.push_back(std::move(*Glob));
  }
  for (const std::string &Path : Named) {
    Result.Wanted.insert(realPath(Path));
    if (sys::fs::is_directory(Path))
      Result.addIgnored(realPath(Path));
  }
  return Result;
}

bool Exclusions::contains(StringRef Path) const {
  addNestedTrees(Path);
  if (Globs.empty() && Ignored.empty())
    return false;
  // The folders that hold the current one are no part of the choice.
  for (; !Path.empty() && !Wanted.contains(Path) && !pathWithin(Path, Base);
       Path = sys::path::parent_path(Path))
    if (Ignored.contains(Path) || any_of(Globs, [&](const GlobPattern &Glob) {
          return Glob.match(sys::path::filename(Path)) || Glob.match(Path) ||
                 Glob.match(relativePath(Base, Path)) ||
                 Glob.match("./" + relativePath(Base, Path));
        }))
      return true;
  return false;
}
