//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds what an export's path leads to, and writes there.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Exports.h"
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

namespace {
struct Destination {
  /// With all links resolved. The file need not exist.
  fs::path Path;
  /// Set for /dev/stdout and its like, even if a file stands behind it.
  std::optional<int> Descriptor;
  bool IsStream = false;
};
} // namespace

static Error cannotWrite(const std::string &Path, int Code) {
  return {"cannot write '" + printable(Path) + "': " + strerror(Code)};
}

static Result<Destination> resolve(const std::string &Given) {
  constexpr int MaxLinks = 40;
  std::error_code Failure;
  fs::path Descriptors = fs::canonical("/proc/self/fd", Failure);
  fs::path Path = fs::absolute(Given, Failure);
  for (int Links = 0; Links < MaxLinks; ++Links) {
    fs::path Folder = fs::canonical(Path.parent_path(), Failure);
    if (Failure)
      return cannotWrite(Given, Failure.value());
    std::string Name = Path.filename();
    Path = Folder / Name;
    if (!fs::is_symlink(Path, Failure))
      return Destination{Path, std::nullopt,
                         fs::is_fifo(Path, Failure) ||
                             fs::is_character_file(Path, Failure)};
    if (Folder == Descriptors)
      return Destination{Path, std::stoi(Name), true};
    if (fs::is_fifo(Path, Failure) && startsWith(Folder.native(), "/proc/"))
      return Destination{Path, std::nullopt, true};
    Path = Folder / fs::read_symlink(Path, Failure);
  }
  return cannotWrite(Given, ELOOP);
}

static bool isOwnKind(const fs::path &Path, const ExportFormat &Format) {
  std::error_code Ignored;
  if (!fs::is_regular_file(Path, Ignored))
    return false;
  char Start[1024];
  size_t Size =
      std::ifstream(Path, std::ios::binary).read(Start, sizeof(Start)).gcount();
  return fs::is_empty(Path, Ignored) || Format.StartsLike({Start, Size});
}

static Result<Destination> destinationOf(const Export &Wanted) {
  Result<Destination> Found = resolve(Wanted.Path);
  if (!Found || Found->IsStream)
    return Found;
  const fs::path &Path = Found->Path;
  std::error_code Ignored;
  bool Exists = fs::exists(Path, Ignored);
  if (fs::is_directory(Path, Ignored))
    return cannotWrite(Wanted.Path, EISDIR);
  if (Exists && !isOwnKind(Path, *Wanted.Format))
    return Error{"'" + printable(Wanted.Path) + "' is " +
                 (startsLikeTrace(Path)
                      ? "a trace"
                      : "not " + std::string(Wanted.Format->Noun) +
                            " that tensorlife wrote") +
                 ", and is not overwritten"};
  if (access(Path.parent_path().c_str(), W_OK | X_OK) != 0 ||
      (Exists && access(Path.c_str(), W_OK) != 0))
    return cannotWrite(Wanted.Path, errno);
  return Found;
}

std::optional<Error>
trace::checkExports(const std::vector<Export> &Exports,
                    const std::vector<std::string> &Traces) {
  std::vector<fs::path> Taken;
  for (const std::string &Each : Traces)
    if (Result<Destination> Found = resolve(Each))
      Taken.push_back(Found->Path);
  for (const Export &Each : Exports) {
    Result<Destination> Found = destinationOf(Each);
    if (!Found)
      return Found.error();
    if (Found->IsStream)
      continue;
    if (anyOf(Taken, [&](const fs::path &Other) {
          std::error_code Ignored;
          return Other == Found->Path ||
                 fs::equivalent(Other, Found->Path, Ignored);
        }))
      return Error{"'" + printable(Each.Path) +
                   "' is named twice; give each output a file of its own"};
    Taken.push_back(Found->Path);
  }
  return std::nullopt;
}

/// This and the next two return an errno.
static int writeAll(int File, std::string_view Bytes) {
  while (!Bytes.empty()) {
    ssize_t Written = write(File, Bytes.data(), Bytes.size());
    if (Written < 0)
      return errno;
    Bytes.remove_prefix(Written);
  }
  return 0;
}

static int writeStream(const Destination &To, std::string_view Bytes) {
  if (To.Descriptor)
    return writeAll(*To.Descriptor, Bytes);
  int File = open(To.Path.c_str(), O_WRONLY | O_NOCTTY);
  if (File < 0)
    return errno;
  int Code = writeAll(File, Bytes);
  close(File);
  return Code;
}

static mode_t modeFor(const fs::path &Path) {
  if (struct stat Old; stat(Path.c_str(), &Old) == 0)
    return Old.st_mode & ACCESSPERMS;
  mode_t Mask = umask(0);
  umask(Mask);
  return DEFFILEMODE & ~Mask;
}

static int replaceFile(const fs::path &Path, std::string_view Bytes) {
  std::string Draft = Path.parent_path() / ".tensorlife-XXXXXX";
  int File = mkstemp(Draft.data());
  if (File < 0)
    return errno;
  // Some file systems have no modes, and that is no reason to fail.
  fchmod(File, modeFor(Path));
  int Code = writeAll(File, Bytes);
  if (!Code && (fsync(File) != 0 || rename(Draft.c_str(), Path.c_str()) != 0))
    Code = errno;
  close(File);
  if (Code)
    unlink(Draft.c_str());
  return Code;
}

std::optional<Error> trace::writeExport(const Export &Wanted,
                                        const Report &Whole) {
  // The program may have put a file there since the first check.
  Result<Destination> To = destinationOf(Wanted);
  if (!To)
    return To.error();
  std::ostringstream Contents;
  Wanted.Format->Write(Whole, Contents);
  // A limit on the size of files is then an error like a full disk.
  signal(SIGXFSZ, SIG_IGN);
  if (int Code = To->IsStream ? writeStream(*To, Contents.str())
                              : replaceFile(To->Path, Contents.str()))
    return cannotWrite(Wanted.Path, Code);
  return std::nullopt;
}
