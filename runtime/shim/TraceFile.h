//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Creates a process's trace and appends to it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_TRACEFILE_H
#define TENSORLIFE_RUNTIME_SHIM_TRACEFILE_H

#include "runtime/TraceFormat.h"
#include <climits>
#include <string_view>

namespace tensorlife::shim {

uint64_t monotonicNanos();

struct FileStatus {
  uint64_t Inode, Bytes, ModifiedUnixNanos;
};
/// All zero if there is no such file.
FileStatus statusOf(const char *Path);

/// The trace is mapped into memory, and each count is raised only after the
/// data that it covers. So the file is sound whenever the process is killed or
/// another one reads it.
class TraceFile {
public:
  /// \p Target is a file or a folder. A failure is told on standard error.
  bool create(const char *Target, uint64_t Bytes, uint32_t ForkedFrom,
              uint32_t Run);
  /// The name that create() chose, even if it failed.
  const char *path() const { return Path; }
  /// Gives the unused space back. Nothing may be written afterwards.
  void finish(format::State Ending);
  /// Lets go of a trace that belongs to the parent process.
  void abandon();

  format::Header &header() { return *Head; }
  void setFlag(format::ProcessFlags Flag) { Head->Done.Flags |= Flag; }
  void clearFlag(format::ProcessFlags Flag) { Head->Done.Flags &= ~Flag; }
  uint64_t now() const { return monotonicNanos() - StartNanos; }

  format::Site &site(format::SiteId Id) { return Sites[Id]; }
  uint64_t sitesLeft() const;
  format::SiteId appendSite(const format::Site &New);

  format::Life &life(format::Tick Number) { return Lives[Number]; }
  /// The region has to have room.
  void appendLife(const format::Life &New);

  /// Returns false if the catalog is full.
  bool appendRecord(format::RecordKind Kind, const void *Payload, size_t Bytes);
  uint64_t catalogBytesLeft() const;

  void appendEvent(const format::Event &New);

private:
  int openUnusedName(const char *Target, const char *Host);
  void appendCheckpoint(uint64_t Nanos);
  void thinCheckpoints();
  uint64_t checkpointsBegin() const;
  char *bytesOf(const format::Region &Part) const;

  char Path[PATH_MAX] = {};
  uint64_t Inode = 0, MappedBytes = 0, StartNanos = 0;
  format::Header *Head = nullptr;
  format::Site *Sites = nullptr;
  format::Life *Lives = nullptr;
  format::Event *Events = nullptr;
  uint64_t NextSlot = 0, SlotCount = 0;
  /// A checkpoint is taken about every Stride * FirstInterval events.
  uint64_t FirstInterval = 0, Stride = 0, NextCheckpoint = 0,
           CheckpointCount = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_TRACEFILE_H
