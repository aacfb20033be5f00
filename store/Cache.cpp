//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads, writes and evicts the cache's entries.
///
//===----------------------------------------------------------------------===//

#include "store/Cache.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace tensorlife;

Cache::Cache(StringRef Given) {
  SmallString<256> Absolute = Given;
  if (Given.empty() || sys::fs::make_absolute(Absolute))
    return;
  sys::path::remove_dots(Absolute);
  Folder = std::string(Absolute);
}

std::string Cache::defaultFolder() {
  if (std::optional<std::string> Set =
          sys::Process::GetEnv("TENSORLIFE_CACHE_DIR");
      Set && !Set->empty())
    return *Set;
  // XDG ignores an empty or relative setting, and LLVM does not.
  SmallString<256> Path;
  if (!sys::path::cache_directory(Path) || sys::path::is_relative(Path)) {
    if (!sys::path::home_directory(Path))
      return {};
    sys::path::append(Path, ".cache");
  }
  sys::path::append(Path, "tensorlife", "facts");
  return std::string(Path);
}

/// pruneCache() removes only files that are named so, which protects the rest
/// of a folder that was given by mistake.
std::string Cache::entryPrefix() const { return Folder + "/llvmcache-"; }

std::string Cache::pathOf(Digest Key) const {
  return entryPrefix() + Key.hex();
}

bool Cache::owns(StringRef Path) const {
  return isEnabled() && Path.starts_with(entryPrefix());
}

std::string Cache::scratchPath() const {
  // A forked process repeats its parent's random numbers, but not its ID.
  const auto Now = std::chrono::system_clock::now().time_since_epoch().count();
  return pathOf(keyFor("scratch", sys::Process::getProcessId(), Now,
                       sys::Process::GetRandomNumber())) +
         ".tmp";
}

static std::error_code writeNewFile(StringRef Path, StringRef Bytes) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC, sys::fs::CD_CreateNew);
  if (EC)
    return EC;
  OS << Bytes;
  OS.close();
  EC = OS.error();
  OS.clear_error();
  return EC;
}

Error Cache::prepareForWriting() const {
  const std::string Probe = scratchPath();
  std::error_code EC = sys::fs::create_directories(Folder);
  if (!EC)
    EC = writeNewFile(Probe, "probe");
  (void)sys::fs::remove(Probe);
  return EC ? createFileError(Folder, EC) : Error::success();
}

std::optional<std::string> Cache::read(Digest Key) const {
  if (!isEnabled())
    return std::nullopt;
  const ErrorOr<std::unique_ptr<MemoryBuffer>> File =
      MemoryBuffer::getFile(pathOf(Key));
  if (!File)
    return std::nullopt;
  std::optional<StringRef> Bytes = unseal((*File)->getBuffer());
  if (!Bytes || !Bytes->consume_front(encode(Key)))
    return std::nullopt;
  return Bytes->str();
}

void Cache::write(Digest Key, StringRef Bytes) const {
  if (!isEnabled() || read(Key) == Bytes)
    return;
  const std::string Scratch = scratchPath();
  if (writeNewFile(Scratch, seal(encode(Key) + Bytes.str())) ||
      sys::fs::rename(Scratch, pathOf(Key)))
    (void)sys::fs::remove(Scratch);
}

std::optional<Digest> Cache::adopt(StringRef ScratchPath) const {
  const std::optional<Digest> Content = Digest::ofFile(ScratchPath);
  if (Content && !sys::fs::rename(ScratchPath, pathOf(*Content)))
    return Content;
  (void)sys::fs::remove(ScratchPath);
  return std::nullopt;
}

void Cache::prune(uint64_t MaxBytes) const {
  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(0);
  // A restored cache has whatever times its archive gave it.
  Policy.Expiration = std::chrono::seconds(0);
  Policy.MaxSizeBytes = MaxBytes;
  (void)pruneCache(Folder, Policy);
}
