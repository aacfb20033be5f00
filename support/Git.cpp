//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Passes git its streams through temporary files.
///
//===----------------------------------------------------------------------===//

#include "support/Git.h"
#include "support/OutputFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

Expected<std::string>
tensorlife::git(StringRef Folder, ArrayRef<StringRef> Words, StringRef Input) {
  const ErrorOr<std::string> Program = sys::findProgramByName("git");
  if (!Program)
    return createStringError("git is not on PATH");

  enum { In, Out, Err, Count };
  SmallString<128> Streams[Count];
  FileRemover Removers[Count];
  for (unsigned I = 0; I != Count; ++I) {
    if (const std::error_code EC =
            sys::fs::createTemporaryFile("tensorlife", "", Streams[I]))
      return createStringError("cannot make a temporary file: " + EC.message());
    Removers[I].setFile(Streams[I]);
  }
  if (Error E = writeFile(Streams[In], Input))
    return E;

  // A checkout's own settings could name a program to run.
  std::vector<StringRef> Command = {
      "git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", Folder};
  append_range(Command, Words);
  const bool HasFailed = sys::ExecuteAndWait(
      *Program, Command, /*Env=*/std::nullopt,
      {Streams[In].str(), Streams[Out].str(), Streams[Err].str()});
  const auto Said = MemoryBuffer::getFile(Streams[HasFailed ? Err : Out]);
  if (!Said)
    return errorCodeToError(Said.getError());
  const StringRef Text = (*Said)->getBuffer();
  if (HasFailed)
    return createStringError("git says: " + Text.split('\n').first);
  return Text.str();
}
