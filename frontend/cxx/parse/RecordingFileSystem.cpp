//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Hashes the very bytes that Clang reads, and notes what it did not find.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/RecordingFileSystem.h"
#include "frontend/cxx/parse/FilteredFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

std::string RecordingFileSystem::absolute(const Twine &Path) const {
  SmallString<256> Result;
  Path.toVector(Result);
  (void)makeAbsolute(Result);
  sys::path::remove_dots(Result);
  return std::string(Result);
}

Input *RecordingFileSystem::note(const Twine &Path, std::error_code Outcome) {
  if (!Store.isEnabled())
    return nullptr;
  const std::string Absolute = absolute(Path);
  if (Store.owns(Absolute))
    return nullptr;
  // A file that cannot be read counts as absent, so it is always tried again.
  const Input Fresh{Absolute, Outcome ? Input::Absent : Input::Present, {}};
  return &Seen.try_emplace(Absolute, Fresh).first->second;
}

ErrorOr<vfs::Status> RecordingFileSystem::status(const Twine &Path) {
  ErrorOr<vfs::Status> Result = ProxyFileSystem::status(Path);
  // Whatever is sought in a folder that exists is recorded by itself.
  if (!Result || !Result->isDirectory())
    note(Path, Result.getError());
  return Result;
}

ErrorOr<std::unique_ptr<vfs::File>>
RecordingFileSystem::openFileForRead(const Twine &Path) {
  ErrorOr<std::unique_ptr<vfs::File>> File =
      ProxyFileSystem::openFileForRead(Path);
  Input *Entry = note(Path, File.getError());
  if (!File || !Entry)
    return File;
  return std::make_unique<FilteredFile>(
      std::move(*File), [Entry](FilteredFile::Text Read, bool) {
        if (std::exchange(Entry->State, Input::Read) != Input::Read)
          Entry->Content = Read ? Digest::of((*Read)->getBuffer()) : Digest();
        return Read;
      });
}

Inputs RecordingFileSystem::inputs() const {
  Inputs Result;
  for (const auto &Entry : Seen)
    Result.push_back(Entry.second);
  sort(Result, [](const Input &A, const Input &B) { return A.Path < B.Path; });
  return Result;
}
