//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Rejects unsafe or conflicting edits, and writes the rest atomically.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/FixApplier.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace tensorlife;
using clang::tooling::Replacement;

static Error cannotFix(StringRef Path, const Twine &CauseAndRemedy) {
  return createStringError("cannot fix '" + Path + "': " + CauseAndRemedy);
}

static unsigned endOf(const Replacement &Edit) {
  return Edit.getOffset() + Edit.getLength();
}

/// Two insertions at one place do not conflict: two containers often die after
/// the same statement. tooling::Replacements would reject them.
static bool conflict(const Replacement &A, const Replacement &B) {
  return !(A == B) && A.getOffset() < endOf(B) && B.getOffset() < endOf(A);
}

static std::string applyEdits(StringRef Original,
                              std::vector<Replacement> Edits) {
  stable_sort(Edits, [](const Replacement &A, const Replacement &B) {
    return std::pair(A.getOffset(), A.getLength()) <
           std::pair(B.getOffset(), B.getLength());
  });
  std::string Result;
  unsigned Copied = 0;
  for (const Replacement &Edit : Edits) {
    Result += Original.slice(Copied, Edit.getOffset());
    Result += Edit.getReplacementText();
    Copied = endOf(Edit);
  }
  Result += Original.substr(Copied);
  return Result;
}

/// Also goes by the permission bits, so that root respects a read-only file.
static bool isWritable(StringRef Path) {
  ErrorOr<sys::fs::perms> Permissions = sys::fs::getPermissions(Path);
  return Permissions && (*Permissions & sys::fs::all_write) &&
         sys::fs::can_write(Path);
}

static std::error_code fill(int FD, StringRef Text, StringRef Model) {
  sys::fs::file_status Status;
  if (std::error_code EC = sys::fs::status(Model, Status))
    return EC;
  // Only root may give a file away, and only root needs to.
  (void)sys::fs::changeFileOwnership(FD, Status.getUser(), Status.getGroup());
  if (std::error_code EC = sys::fs::setPermissions(FD, Status.permissions()))
    return EC;

  raw_fd_ostream OS(FD, /*shouldClose=*/false);
  OS << Text;
  OS.flush();
  std::error_code EC = OS.error();
  OS.clear_error();
  return EC;
}

static Error replaceFile(StringRef Path, StringRef Text) {
  Expected<sys::fs::TempFile> Temp = sys::fs::TempFile::create(
      Path + ".tensorlife-%%%%%%", sys::fs::owner_read | sys::fs::owner_write);
  if (!Temp)
    return Temp.takeError();
  if (std::error_code EC = fill(Temp->FD, Text, Path))
    return joinErrors(errorCodeToError(EC), Temp->discard());
  return Temp->keep(Path);
}

Error FixApplier::open(StringRef Path) {
  if (Files.count(Path))
    return Error::success();

  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer || Digest::of((*Buffer)->getBuffer()) != Analysed.lookup(Path))
    return cannotFix(Path, "it changed after it was analysed; run again");
  if (!isWritable(Path))
    return cannotFix(Path, "it is read-only; make it writable and run again");
  if (!isWritable(sys::path::parent_path(Path)))
    return cannotFix(Path,
                     "its folder is read-only; make it writable and run again");
  Files[Path.str()].Original = (*Buffer)->getBuffer();
  return Error::success();
}

Expected<bool> FixApplier::add(const Fix &Edits) {
  for (const Replacement &Edit : Edits) {
    if (Error E = open(Edit.getFilePath()))
      return E;
    if (any_of(Files[Edit.getFilePath().str()].Edits,
               [&](const Replacement &Other) { return conflict(Edit, Other); }))
      return false;
  }
  for (const Replacement &Edit : Edits) {
    std::vector<Replacement> &Taken = Files[Edit.getFilePath().str()].Edits;
    if (!is_contained(Taken, Edit))
      Taken.push_back(Edit);
  }
  return true;
}

Error FixApplier::write() const {
  Error Failures = Error::success();
  for (const auto &[Path, File] : Files) {
    if (File.Edits.empty())
      continue;
    if (Error E = replaceFile(Path, applyEdits(File.Original, File.Edits)))
      Failures = joinErrors(
          std::move(Failures),
          cannotFix(Path, toString(std::move(E)) +
                              "; check the free space and run again"));
  }
  return Failures;
}
