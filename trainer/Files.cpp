//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads and writes through stdio, which tells why something failed.
///
//===----------------------------------------------------------------------===//

#include "Files.h"
#include <cstdio>
#include <memory>
#include <system_error>
#include <unistd.h>

namespace trainer {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

static File open(const std::string &Path, const char *Mode) {
  return {std::fopen(Path.c_str(), Mode), std::fclose};
}

[[noreturn]] static void fail(const char *Verb, const std::string &Path) {
  const std::error_code Cause(errno, std::generic_category());
  throw std::system_error(Cause, Verb + (" '" + Path + "'"));
}

std::string readFile(const std::string &Path) {
  const File In = open(Path, "rb");
  std::string Bytes;
  char Chunk[1 << 16];
  while (In && !std::feof(In.get()) && !std::ferror(In.get()))
    Bytes.append(Chunk, std::fread(Chunk, 1, sizeof(Chunk), In.get()));
  if (!In || std::ferror(In.get()))
    fail("cannot read", Path);
  return Bytes;
}

void writeFile(const std::string &Path, const std::string &Bytes) {
  const File Out = open(Path, "wb");
  if (!Out ||
      std::fwrite(Bytes.data(), 1, Bytes.size(), Out.get()) != Bytes.size() ||
      std::fflush(Out.get()) != 0 || fsync(fileno(Out.get())) != 0)
    fail("cannot write", Path);
}

void syncFolder(const std::string &Path) {
  const File Folder = open(Path, "r");
  if (!Folder || fsync(fileno(Folder.get())) != 0)
    fail("cannot write", Path);
}

} // namespace trainer
