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

#include "support/Cache.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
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
  // LLVM's pruneCache() would also take a linker's cache in the same folder,
  // and any other file whose name begins as its entries' do.
  const Regex IsEntry("^llvmcache-[0-9a-f]{32}([-.][^/]*tmp)?$");
  std::vector<std::tuple<sys::TimePoint<>, uint64_t, std::string>> Entries;
  uint64_t Total = 0;
  std::error_code EC;
  for (sys::fs::directory_iterator File(Folder, EC), End; !EC && File != End;
       File.increment(EC)) {
    const ErrorOr<sys::fs::basic_file_status> Status = File->status();
    if (!Status || !IsEntry.match(sys::path::filename(File->path())))
      continue;
    Entries.emplace_back(Status->getLastAccessedTime(), Status->getSize(),
                         File->path());
    Total += Status->getSize();
  }
  // A quarter of the room that there is stays free.
  if (const ErrorOr<sys::fs::space_info> Space = sys::fs::disk_space(Folder))
    MaxBytes = std::min(MaxBytes, (Total + Space->free) / 4 * 3);
  sort(Entries);
  for (const auto &[LastUse, Size, Path] : Entries)
    if (Total > MaxBytes && !sys::fs::remove(Path))
      Total -= Size;
}
