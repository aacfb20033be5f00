//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Searches around a path, and below it.
///
//===----------------------------------------------------------------------===//

#include "project/NearbyDatabases.h"
#include "project/CopiedDatabase.h"
#include "project/Project.h"
#include "support/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

/// The real paths of the files under \p Folder that the database at \p Path
/// compiles. One that came from another machine or checkout has none.
static std::vector<std::string> listedUnder(StringRef Path, StringRef Folder) {
  const std::optional<Database> Found =
      expectedToOptional(Database::load(Path));
  if (!Found || errorToBool(verifyNotCopied(*Found)))
    return {};
  std::vector<std::string> Files;
  for (const std::string &File : Found->files())
    if (std::string Real = realPath(File);
        sys::fs::exists(Real) && pathWithin(Folder, Real))
      Files.push_back(std::move(Real));
  return Files;
}

std::optional<std::string> tensorlife::findNearbyDatabase(StringRef Path) {
  const std::string Root = Guess::rootOf(Path);
  for (StringRef Folder = Path; pathWithin(Root, Folder) && !Folder.empty();
       Folder = sys::path::parent_path(Folder)) {
    std::vector<std::string> Places{Folder.str()};
    // A preset's build folder lies one or two levels further down.
    for (size_t Index = 0; Index != Places.size(); ++Index) {
      const std::string Place = Places[Index];
      if (std::string File = Place + "/compile_commands.json";
          sys::fs::exists(File) && !listedUnder(File, Path).empty())
        return File;
      if (Index && !is_contained({"build", "out"}, sys::path::filename(Place)))
        continue;
      const size_t First = Places.size();
      std::error_code EC;
      for (sys::fs::directory_iterator Entry(Place, EC), End;
           !EC && Entry != End; Entry.increment(EC))
        if (Entry->type() == sys::fs::file_type::directory_file)
          Places.push_back(Entry->path());
      sort(drop_begin(Places, First));
    }
  }
  return std::nullopt;
}

bool tensorlife::servesAnotherCheckout(StringRef Path, StringRef File) {
  const std::string Root = Guess::rootOf(File);
  return Path.ends_with(".json") && sys::fs::exists(Root + "/.git") &&
         !pathWithin(Root, realPath(Path)) && listedUnder(Path, Root).empty();
}

static std::vector<std::string> databasesWithin(StringRef Folder) {
  std::vector<std::string> Found;
  std::error_code EC;
  for (sys::fs::recursive_directory_iterator
           Entry(Folder, EC, /*follow_symlinks=*/false),
       End;
       Entry != End; Entry.increment(EC)) {
    if (Entry->type() != sys::fs::file_type::directory_file)
      continue;
    if (std::string File = Entry->path() + "/compile_commands.json";
        sys::fs::exists(File))
      Found.push_back(std::move(File));
    if (SourceTree::isForeignFolder(Entry->path()))
      Entry.no_push();
  }
  sort(Found);
  return Found;
}

static bool isOwnSource(StringRef Path, StringRef Folder) {
  while ((Path = sys::path::parent_path(Path)).size() > Folder.size())
    if (SourceTree::isForeignFolder(Path))
      return false;
  return true;
}

std::vector<std::string> tensorlife::findDatabasesFor(StringRef Folder) {
  std::vector<std::string> Found;
  StringSet<> Listed;
  if (const std::optional<std::string> Nearby = findNearbyDatabase(Folder)) {
    Found.push_back(*Nearby);
    for (const std::string &File : listedUnder(*Nearby, Folder))
      Listed.insert(File);
  }
  for (const std::string &Path : databasesWithin(Folder)) {
    bool AddsSource = false;
    for (const std::string &File : listedUnder(Path, Folder))
      AddsSource |= Listed.insert(File).second && isOwnSource(File, Folder);
    if (AddsSource)
      Found.push_back(Path);
  }
  return Found;
}
