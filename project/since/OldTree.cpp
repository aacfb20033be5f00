//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lays out the old tree, and rewrites the paths in a compiler's flags.
///
//===----------------------------------------------------------------------===//

#include "project/since/OldTree.h"
#include "project/Project.h"
#include "support/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

OldTree::~OldTree() {
  // This does not follow links.
  if (!Top.empty())
    (void)sys::fs::remove_directories(Top);
}

std::string OldTree::inside(StringRef Path) const {
  return (Top + "/" + *pathWithin(Made.Root, Path)).str();
}

/// Resolves the links in all but the last part of \p Path, which need not
/// exist.
static std::string inRealFolder(StringRef Path) {
  SmallString<256> Result(realPath(sys::path::parent_path(Path)));
  sys::path::append(Result, sys::path::filename(Path));
  return std::string(Result);
}

std::string OldTree::oldPath(StringRef Path) const {
  if (const std::string Real = realPath(Path); Mirrored.count(Real))
    return inside(Real);
  const std::string Entry = inRealFolder(Path);
  return Mirrored.count(sys::path::parent_path(Entry)) ? inside(Entry)
                                                       : Path.str();
}

std::string OldTree::presentPath(StringRef Path) const {
  const std::optional<StringRef> Rest = pathWithin(Top, Path);
  return Rest ? (StringRef(Made.Root).rtrim('/') + "/" + *Rest).str()
              : Path.str();
}

void OldTree::mirrorFoldersAbove(StringRef Path) {
  do
    Path = sys::path::parent_path(Path);
  while (!Path.empty() && pathWithin(Made.Root, Path) &&
         Mirrored.emplace(Path).second);
}

std::error_code OldTree::linkEntries(StringRef Folder) const {
  // A folder that was deleted has no entries.
  std::error_code Unreadable;
  for (sys::fs::directory_iterator Entry(Folder, Unreadable,
                                         /*follow_symlinks=*/false);
       !Unreadable && Entry != sys::fs::directory_iterator();
       Entry.increment(Unreadable)) {
    const std::string &Path = Entry->path();
    const std::string Target =
        sys::fs::is_symlink_file(Path) ? oldPath(realPath(Path)) : Path;
    const std::error_code EC = sys::fs::create_link(Target, inside(Path));
    if (EC && EC != std::errc::file_exists)
      return EC;
  }
  return {};
}

static std::error_code restore(const Change::OldFile &File, StringRef Path) {
  if (File.IsLink)
    return sys::fs::create_link(File.Content, Path);
  std::error_code EC;
  raw_fd_ostream OS(Path, EC, sys::fs::CD_CreateNew);
  if (EC)
    return EC;
  OS << File.Content;
  OS.close();
  EC = OS.error();
  OS.clear_error();
  return EC;
}

std::error_code OldTree::populate() {
  SmallString<128> Created;
  if (const std::error_code EC =
          sys::fs::createUniqueDirectory("tensorlife-since", Created))
    return EC;
  Top = realPath(Created);
  // The links come last, so that nothing is ever written through one.
  for (const std::string &Folder : Mirrored)
    if (const std::error_code EC = sys::fs::create_directories(inside(Folder)))
      return EC;
  for (const auto &[Path, File] : Made.Replaced)
    if (!Mirrored.count(Path))
      if (const std::error_code EC = restore(File, inside(Path)))
        return EC;
  for (const std::string &Folder : Mirrored)
    if (const std::error_code EC = linkEntries(Folder))
      return EC;
  return {};
}

Error OldTree::create(ArrayRef<std::string> Sources) {
  for (const std::string &Path : Sources)
    mirrorFoldersAbove(inRealFolder(Path));
  for (const std::string &Path : make_first_range(Made.Replaced))
    mirrorFoldersAbove(Path);
  if (const std::error_code EC = populate())
    return createStringError(
        "cannot write the old files for --since to a temporary folder: " +
        EC.message() + "; set TMPDIR to a writable one");
  return Error::success();
}

void OldTree::redirect(clang::tooling::CompileCommand &Command) const {
  auto Absolute = [&](StringRef Path) {
    SmallString<256> Result(sys::path::is_relative(Path) ? Command.Directory
                                                         : "");
    sys::path::append(Result, Path);
    return absolutePath(Result);
  };
  auto Moved = [&](StringRef Path) {
    const std::string Present = Absolute(Path), Old = oldPath(Present);
    return Old != Present && sys::fs::exists(Old) ? Old : Path.str();
  };
  static constexpr StringLiteral PathFlags[] = {"-I",
                                                "-iquote",
                                                "-isystem",
                                                "-idirafter",
                                                "-include",
                                                "-imacros",
                                                "--include-directory="};

  const std::string Source = realPath(Absolute(Command.Filename));
  bool IsPathNext = false;
  for (std::string &Word : drop_begin(Command.CommandLine)) {
    if (Word == "-Xclang")
      continue;
    const auto *Flag = find_if(PathFlags, [&](StringRef Prefix) {
      return StringRef(Word).starts_with(Prefix);
    });
    if (std::exchange(IsPathNext, is_contained(PathFlags, Word)) ||
        realPath(Absolute(Word)) == Source)
      Word = Moved(Word);
    else if (Flag != std::end(PathFlags) && !IsPathNext)
      Word = Flag->str() + Moved(Word.substr(Flag->size()));
  }
  Command.Filename = Moved(Command.Filename);
}
