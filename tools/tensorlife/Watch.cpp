//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks at the sources' times, which also works on network and container
/// mounts, where no notice of a change arrives.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/Watch.h"
#include "frontend/cxx/nobuild/Guess.h"
#include "frontend/cxx/nobuild/SourceTree.h"
#include "support/Paths.h"
#include "support/SourceNames.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"
#include <map>
#include <set>
#include <thread>

using namespace llvm;
using namespace tensorlife;

/// The time and the size of each file.
using Stamps = std::map<std::string, std::pair<sys::TimePoint<>, uint64_t>>;

static bool bearsOnFindings(StringRef Path) {
  return isCxxFile(Path) || isPythonFile(Path) ||
         is_contained({".clang-tidy", "pyproject.toml", ".gitignore"},
                      sys::path::filename(Path));
}

static Stamps stampsIn(const std::set<std::string> &Folders) {
  Stamps Found;
  for (const std::string &Folder : Folders) {
    std::error_code EC;
    for (sys::fs::recursive_directory_iterator
             Entry(Folder, EC, /*follow_symlinks=*/false),
         End;
         Entry != End; Entry.increment(EC)) {
      sys::fs::file_status Status;
      if (Entry->type() == sys::fs::file_type::directory_file &&
          SourceTree::isForeignFolder(Entry->path()))
        Entry.no_push();
      else if (bearsOnFindings(Entry->path()) &&
               !sys::fs::status(Entry->path(), Status))
        Found[Entry->path()] = {Status.getLastModificationTime(),
                                Status.getSize()};
    }
  }
  return Found;
}

Error tensorlife::watch(ArrayRef<StringRef> Command,
                        ArrayRef<std::string> Paths) {
  std::set<std::string> Folders;
  for (const std::string &Path : Paths)
    Folders.insert(Guess::rootOf(realPath(Path)));
  if (Folders.empty())
    Folders.insert(currentFolder());
  for (;;) {
    // Before the run, so that a change during it is not missed.
    const Stamps Checked = stampsIn(Folders);
    if (outs().is_displayed())
      (outs() << "\x1B[H\x1B[2J").flush();
    std::string Why;
    bool DidNotStart = false;
    sys::ExecuteAndWait(
        Command[0], Command, /*Env=*/std::nullopt, /*Redirects=*/{},
        /*SecondsToWait=*/0, /*MemoryLimit=*/0, &Why, &DidNotStart);
    if (DidNotStart)
      return createStringError("cannot run '" + Command[0] + "': " + Why);
    errs() << "tensorlife: watching for changes; Ctrl-C ends this\n";
    do
      std::this_thread::sleep_for(std::chrono::milliseconds(400));
    while (stampsIn(Folders) == Checked);
  }
}
