//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Rejects unsafe or conflicting edits, and writes or shows the rest.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/FixApplier.h"
#include "support/Paths.h"
#include "support/Rewrite.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;
using clang::tooling::Replacement;

static Error cannotFix(StringRef Path, const Twine &CauseAndRemedy) {
  return createStringError("cannot fix '" + Path + "': " + CauseAndRemedy);
}

static Error changedSince(StringRef Path) {
  return cannotFix(Path, "it changed after it was analysed; run again");
}

/// Also goes by the permission bits, so that root respects a read-only file.
static bool isWritable(StringRef Path) {
  ErrorOr<sys::fs::perms> Permissions = sys::fs::getPermissions(Path);
  return Permissions && (*Permissions & sys::fs::all_write) &&
         sys::fs::can_write(Path);
}

Expected<EditedText &> FixApplier::open(StringRef Path) {
  if (const auto Known = Files.find(Path); Known != Files.end())
    return Known->second;

  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer || Digest::of((*Buffer)->getBuffer()) != Analysed->lookup(Path))
    return changedSince(Path);
  if (Aim == Writing && !isWritable(Path))
    return cannotFix(Path, "it is read-only; make it writable and run again");
  if (Aim == Writing && !isWritable(sys::path::parent_path(Path)))
    return cannotFix(Path,
                     "its folder is read-only; make it writable and run again");
  return Files.emplace(Path, (*Buffer)->getBuffer().str()).first->second;
}

Expected<bool> FixApplier::add(const Fix &Edits) {
  for (const Replacement &Edit : Edits) {
    Expected<EditedText &> File = open(Edit.getFilePath());
    if (!File)
      return File.takeError();
    if (File->conflictsWith(Edit))
      return false;
  }
  for (const Replacement &Edit : Edits)
    Files.find(Edit.getFilePath())->second.add(Edit);
  return true;
}

Drafts FixApplier::drafts() const {
  Drafts All;
  for (const auto &[Path, File] : Files)
    if (File.isEdited())
      All[Path] = File.result();
  return All;
}

void FixApplier::settle() {
  for (EditedText &File : make_second_range(Files))
    File.settle();
}

unsigned FixApplier::shifted(StringRef Path, unsigned Offset) const {
  const auto File = Files.find(Path);
  return File == Files.end() ? Offset : File->second.shifted(Offset);
}

static Error writeEdits(StringRef Path, StringRef Old, StringRef New) {
  const std::optional<Digest> Now = Digest::ofFile(Path);
  // It was written under another of its hard links.
  if (Now == Digest::of(New))
    return Error::success();
  if (Now != Digest::of(Old))
    return changedSince(Path);
  if (Error E = rewriteFile(Path, Old, New))
    return cannotFix(Path, toString(std::move(E)) +
                               "; check the free space and run again");
  return Error::success();
}

Error FixApplier::write() const {
  // A fix may span files, and half of one need not compile.
  const Uninterrupted UntilDone;
  for (auto Next = Files.begin(); Next != Files.end(); ++Next) {
    const auto &[Path, File] = *Next;
    if (!File.isEdited())
      continue;
    Error Failure = writeEdits(Path, File.original(), File.result());
    if (!Failure)
      continue;
    for (const auto &[Done, Text] : make_range(Files.begin(), Next))
      if (Text.isEdited())
        Failure = joinErrors(std::move(Failure),
                             writeEdits(Done, Text.result(), Text.original()));
    return Failure;
  }
  return Error::success();
}

std::string FixApplier::printPatch(StringRef Root, raw_ostream &OS) const {
  auto HoldsAll = [&](StringRef Folder) {
    return all_of(Files, [&](const auto &File) {
      return !File.second.isEdited() || pathWithin(Folder, File.first);
    });
  };
  std::string Folder = currentFolder();
  if (!HoldsAll(Folder))
    Folder = Root;
  while (!HoldsAll(Folder))
    Folder = sys::path::parent_path(Folder).str();
  for (const auto &[Path, File] : Files)
    File.printPatch(relativePath(Folder, Path), OS);
  return Folder;
}
