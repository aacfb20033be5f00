//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Asks git what changed. Nothing in the repository is written.
///
//===----------------------------------------------------------------------===//

#include "project/since/Change.h"
#include "support/Git.h"
#include "support/OutputFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

static Expected<std::string> findBase(StringRef Revision, StringRef Root) {
  if (!sys::fs::exists(Root + "/.git"))
    return createStringError("the sources are in no Git working tree");
  if (Error E = git(Root, {"rev-parse", "--git-dir"}).takeError())
    return E;
  const std::optional<std::string> Commit =
      expectedToOptional(git(Root, {"rev-parse", "--verify", "--end-of-options",
                                    (Revision + "^{commit}").str()}));
  if (!Commit)
    return createStringError("git knows no such commit; check the name, and "
                             "in a shallow clone fetch it first");
  const std::optional<std::string> Fork = expectedToOptional(
      git(Root, {"merge-base", StringRef(*Commit).trim(), "HEAD"}));
  return StringRef(Fork ? *Fork : *Commit).trim().str();
}

/// Removes the text up to the next \p Separator from \p Rest, and returns it.
static StringRef takeField(StringRef &Rest, char Separator) {
  StringRef Field;
  std::tie(Field, Rest) = Rest.split(Separator);
  return Field;
}

/// Reads the answers of "git cat-file --batch": "ID TYPE SIZE\nCONTENT\n".
static Error readContents(StringRef Answers,
                          ArrayRef<Change::OldFile *> Files) {
  for (Change::OldFile *File : Files) {
    const StringRef Head = takeField(Answers, '\n');
    size_t Size = 0;
    if (!to_integer(Head.rsplit(' ').second, Size))
      return createStringError("git says: " + Head);
    File->Content = Answers.take_front(Size);
    Answers = Answers.substr(Size + 1);
  }
  return Error::success();
}

static Expected<Change> compare(StringRef Revision, StringRef Root) {
  std::string Base, Differences, Tracked, Untracked, Contents;
  if (Error E = findBase(Revision, Root).moveInto(Base))
    return E;
  if (Error E = git(Root, {"diff", "--raw", "-z", "--no-abbrev", "--no-renames",
                           "--ignore-submodules=untracked", Base, "--"})
                    .moveInto(Differences))
    return E;
  if (Error E = git(Root, {"ls-files", "-z"}).moveInto(Tracked))
    return E;
  if (Error E = git(Root, {"ls-files", "-z", "--others", "--exclude-standard"})
                    .moveInto(Untracked))
    return E;

  Change Result{Root.str(), {}, {}, {}};
  auto TakePath = [&](StringRef &Rest) {
    return (Root.rtrim('/') + "/" + takeField(Rest, '\0').rtrim('/')).str();
  };
  std::string Questions;
  std::vector<Change::OldFile *> Asked;
  for (StringRef Rest = Differences; !Rest.empty();) {
    // ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS\0PATH\0"
    SmallVector<StringRef, 5> Fields;
    takeField(Rest, '\0').split(Fields, ' ');
    const std::string Path = TakePath(Rest);
    const bool IsLink = Fields[0] == ":120000";
    if (Fields.size() == 5 && (IsLink || Fields[0].starts_with(":100"))) {
      Questions += (Fields[2] + "\n").str();
      Asked.push_back(&(Result.Replaced[Path] = {"", IsLink}));
    } else {
      Result.Added.insert(Path);
    }
  }
  for (StringRef Rest = Tracked; !Rest.empty();)
    Result.Tracked.insert(TakePath(Rest));
  for (StringRef Rest = Untracked; !Rest.empty();)
    if (const std::string Path = TakePath(Rest); !Result.Replaced.count(Path))
      Result.Added.insert(Path);

  if (Error E =
          git(Root, {"cat-file", "--batch"}, Questions).moveInto(Contents))
    return E;
  if (Error E = readContents(Contents, Asked))
    return E;
  return Result;
}

Expected<Change> Change::since(StringRef Revision, StringRef Root) {
  Expected<Change> Result = compare(Revision, Root);
  if (!Result)
    return createStringError("cannot use --since '" + Revision +
                             "': " + toString(Result.takeError()));
  return Result;
}

/// Whether \p Set has \p Path, or a folder above it.
static bool covers(const StringSet<> &Set, StringRef Path) {
  for (; !Path.empty(); Path = sys::path::parent_path(Path))
    if (Set.contains(Path))
      return true;
  return false;
}

bool Change::isNew(StringRef Path) const { return covers(Added, Path); }

bool Change::isTracked(StringRef Path) const { return covers(Tracked, Path); }

bool Change::isMoved(StringRef Path) const {
  const auto File = MemoryBuffer::getFile(Path);
  return File && any_of(Replaced, [&](const auto &Old) {
           return Old.second.Content == (*File)->getBuffer() &&
                  !sys::fs::exists(Old.first);
         });
}
