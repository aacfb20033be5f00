//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reserves the trace's space, and keeps a run of any length inside it.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/TraceFile.h"
#include "runtime/Settings.h"
#include "runtime/shim/Containers.h"
#include "runtime/shim/SystemCalls.h"
#include "runtime/shim/TextWriter.h"
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <initializer_list>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

using namespace tensorlife::format;
using namespace tensorlife::shim;

/// Enough for a plot, and few enough for a quick report.
constexpr uint64_t MaxCheckpoints = 256;

static uint64_t nanosOf(const timespec &Time) {
  return uint64_t(Time.tv_sec) * 1'000'000'000 + Time.tv_nsec;
}

static uint64_t readClock(clockid_t Clock) {
  timespec Time;
  clock_gettime(Clock, &Time);
  return nanosOf(Time);
}

uint64_t tensorlife::shim::monotonicNanos() {
  return readClock(CLOCK_MONOTONIC);
}

FileStatus tensorlife::shim::statusOf(const char *Path) {
  std::optional<struct stat> Status = lookUpFile(Path);
  if (!Status)
    return {};
  return {Status->st_ino, uint64_t(Status->st_size), nanosOf(Status->st_mtim)};
}

static void publish(uint64_t &Count, uint64_t Value) {
  __atomic_store_n(&Count, Value, __ATOMIC_RELEASE);
}

static int32_t rankOfProcess() {
  for (const char *Name :
       {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"})
    if (const char *Value = getenv(Name))
      if (std::optional<uint64_t> Rank = tensorlife::parseSize(Value))
        return static_cast<int32_t>(*Rank & INT32_MAX);
  return -1;
}

/// Returns an errno. A write to a mapped page that has no disk space behind it
/// would kill the program, so all of the space is taken now.
static int reserve(int File, uint64_t Bytes) {
  rlimit Limit;
  if (getrlimit(RLIMIT_FSIZE, &Limit) == 0 && Limit.rlim_cur < Bytes)
    return EFBIG; // Trying would raise SIGXFSZ.
  struct statvfs Disk;
  if (fstatvfs(File, &Disk) == 0 && Disk.f_blocks &&
      Disk.f_bavail < Bytes / Disk.f_frsize)
    return ENOSPC; // Trying would fill the disk for a moment.
  int Error;
  do
    Error = posix_fallocate(File, 0, static_cast<off_t>(Bytes));
  while (Error == EINTR);
  return Error;
}

int TraceFile::openUnusedName(const char *Target, const char *Host) {
  TextWriter(Path, sizeof(Path)) << Target << "/.";
  bool IsFolder = statusOf(Path).Inode != 0;
  // A process keeps its number through an exec, and numbers come round again.
  for (int Attempt = IsFolder ? 0 : -1;; ++Attempt) {
    TextWriter Name(Path, sizeof(Path));
    Name << Target;
    if (Attempt >= 0) {
      Name << (IsFolder ? '/' : '.') << Host << '.' << uint64_t(getpid());
      if (Attempt > 0)
        Name << '-' << uint64_t(Attempt);
      Name << TraceExtension;
    }
    if (!Name.fits()) {
      errno = ENAMETOOLONG;
      return -1;
    }
    int File = open(Path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (File >= 0 || errno != EEXIST)
      return File;
  }
}

bool TraceFile::create(const char *Target, uint64_t Bytes, uint32_t ForkedFrom,
                       uint32_t Run) {
  Identity Id = {};
  gethostname(Id.Host, sizeof(Id.Host) - 1);

  // Each region starts on a page, whatever the size of pages.
  uint64_t Share = Bytes / 16 & ~uint64_t(0xffff);
  MappedBytes = Share * 16;
  void *Pages = MAP_FAILED;
  int File = openUnusedName(Target, Id.Host);
  int Error = File < 0 ? errno : reserve(File, MappedBytes);
  if (!Error) {
    Pages =
        mmap(nullptr, MappedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
    Error = Pages == MAP_FAILED ? errno : 0;
  }
  if (File >= 0) {
    // The empty file tells the report that a process went unobserved.
    if (Error && ftruncate(File, 0) != 0)
      Error = errno;
    close(File);
  }
  if (Error) {
    warn("cannot reserve ", MappedBytes >> 20, " MiB for the trace '", Path,
         "': ", strerror(Error), "; this process runs unobserved");
    return false;
  }
  // Reading ahead pays for lives and events. The other regions fill slowly.
  madvise(Pages, 7 * Share, MADV_RANDOM);

  Id.Catalog = {HeaderBytes, 3 * Share - HeaderBytes};
  Id.Sites = {3 * Share, 2 * Share};
  Id.Checkpoints = {5 * Share, 2 * Share};
  Id.Events = {10 * Share, 6 * Share};
  Id.StartUnixNanos = readClock(CLOCK_REALTIME);
  Id.Pid = getpid();
  Id.ForkedFrom = ForkedFrom;
  Id.Rank = rankOfProcess();
  Id.Run = Run;

  Head = static_cast<Header *>(Pages);
  Head->Id = Id;
  Head->Watched.Lives = {7 * Share, 3 * Share};
  Head->IdentityChecksum = checksum(&Id, sizeof(Id));
  Head->Version = Version;
  std::atomic_signal_fence(std::memory_order_release);
  memcpy(Head->Magic, Magic, sizeof(Magic));

  Inode = statusOf(Path).Inode;
  StartNanos = monotonicNanos();
  Sites = reinterpret_cast<Site *>(bytesOf(Id.Sites));
  Lives = reinterpret_cast<Life *>(bytesOf(Head->Watched.Lives));
  Events = reinterpret_cast<Event *>(bytesOf(Id.Events));
  SlotCount = Id.Events.Bytes / sizeof(Event);
  NextCheckpoint = FirstInterval = SlotCount / 16;
  Stride = 1;
  NextSlot = CheckpointCount = 0;
  return true;
}

char *TraceFile::bytesOf(const Region &Part) const {
  return reinterpret_cast<char *>(Head) + Part.Offset;
}

void TraceFile::finish(State Ending) {
  const Identity &Id = Head->Id;
  const Progress &Done = Head->Done;
  // A later run may have put its own trace under this name.
  FileStatus Now = statusOf(Path);
  if (Now.Inode == Inode && Now.Bytes != MappedBytes)
    return; // Someone has cut the file short, and it is a trace no more.
  Head->Done.Ending = Ending;

  auto ReleaseTail = [&](const Region &Part, uint64_t Used) {
    uint64_t Page = getpagesize();
    uint64_t Begin = (Part.Offset + Used + Page - 1) / Page * Page;
    madvise(reinterpret_cast<char *>(Head) + Begin,
            Part.Offset + Part.Bytes - Begin, MADV_REMOVE);
  };
  ReleaseTail(Id.Catalog, Done.CatalogBytes);
  ReleaseTail(Id.Sites, Done.SiteCount * sizeof(Site));
  ReleaseTail(Id.Checkpoints, Done.CheckpointsEnd);
  ReleaseTail(Head->Watched.Lives, Head->Watched.LifeCount * sizeof(Life));
  if (Done.EventCount < SlotCount && Now.Inode == Inode &&
      truncate(Path, static_cast<off_t>(Id.Events.Offset +
                                        Done.EventCount * sizeof(Event))) != 0)
    ReleaseTail(Id.Events, Done.EventCount * sizeof(Event));
}

void TraceFile::abandon() {
  if (Head)
    munmap(Head, MappedBytes);
  Head = nullptr;
}

uint64_t TraceFile::sitesLeft() const {
  return Head->Id.Sites.Bytes / sizeof(Site) - Head->Done.SiteCount;
}

SiteId TraceFile::appendSite(const Site &New) {
  uint64_t Id = Head->Done.SiteCount;
  Sites[Id] = New;
  publish(Head->Done.SiteCount, Id + 1);
  return Id;
}

void TraceFile::appendLife(const Life &New) {
  uint64_t Count = Head->Watched.LifeCount;
  Lives[Count] = New;
  publish(Head->Watched.LifeCount, Count + 1);
}

uint64_t TraceFile::catalogBytesLeft() const {
  return Head->Id.Catalog.Bytes - Head->Done.CatalogBytes;
}

bool TraceFile::appendRecord(RecordKind Kind, const void *Payload,
                             size_t Bytes) {
  RecordHeader Start = {Kind, static_cast<uint16_t>(Bytes),
                        checksum(Payload, Bytes)};
  if (Bytes > UINT16_MAX || sizeof(Start) + Bytes > catalogBytesLeft()) {
    setFlag(LostStacks);
    return false;
  }
  uint64_t Used = Head->Done.CatalogBytes;
  char *End = bytesOf(Head->Id.Catalog) + Used;
  memcpy(End, &Start, sizeof(Start));
  memcpy(End + sizeof(Start), Payload, Bytes);
  publish(Head->Done.CatalogBytes, Used + sizeof(Start) + Bytes);
  return true;
}

void TraceFile::appendEvent(const Event &New) {
  Events[NextSlot] = New;
  if (++NextSlot == SlotCount)
    NextSlot = 0;
  publish(Head->Done.EventCount, Head->Done.EventCount + 1);
  if (Head->Done.EventCount == NextCheckpoint)
    appendCheckpoint(New.Nanos);
}

uint64_t TraceFile::checkpointsBegin() const {
  uint64_t Half = Head->Id.Checkpoints.Bytes / 2;
  return Head->Done.CheckpointsEnd > Half ? Half : 0;
}

/// Copies every second checkpoint to the other half of the region, and takes
/// them half as often from now on.
void TraceFile::thinCheckpoints() {
  char *Region = bytesOf(Head->Id.Checkpoints);
  uint64_t From = checkpointsBegin();
  uint64_t Begin = Head->Id.Checkpoints.Bytes / 2 - From, To = Begin;
  Stride *= 2;
  CheckpointCount = 0;
  while (From < Head->Done.CheckpointsEnd) {
    const auto *Old = reinterpret_cast<const Checkpoint *>(Region + From);
    uint64_t Bytes = sizeof(*Old) + Old->EntryCount * sizeof(CheckpointEntry);
    if (Old->Event / FirstInterval % Stride == 0) {
      memcpy(Region + To, Old, Bytes);
      To += Bytes;
      ++CheckpointCount;
    }
    From += Bytes;
  }
  publish(Head->Done.CheckpointsEnd, To == Begin ? 0 : To);
}

void TraceFile::appendCheckpoint(uint64_t Nanos) {
  Progress &Done = Head->Done;
  uint64_t LiveSites = 0;
  for (SiteId Id = 0; Id < Done.SiteCount; ++Id)
    LiveSites += Sites[Id].LiveBytes != 0;
  // An entry is smaller than half a site, so an empty half always has room.
  uint64_t Bytes = sizeof(Checkpoint) + LiveSites * sizeof(CheckpointEntry);
  while (CheckpointCount == MaxCheckpoints ||
         Done.CheckpointsEnd - checkpointsBegin() + Bytes >
             Head->Id.Checkpoints.Bytes / 2)
    thinCheckpoints();
  // At even distances, checkpoints could drift slowly through the phases of a
  // step, and the step's own rise would look like growth.
  uint64_t Number = Done.EventCount / FirstInterval;
  NextCheckpoint = (Number / Stride + 1) * Stride * FirstInterval +
                   mix(mix(0, Number), 0) % FirstInterval;
  if (Number % Stride != 0)
    return;

  auto *New = reinterpret_cast<Checkpoint *>(bytesOf(Head->Id.Checkpoints) +
                                             Done.CheckpointsEnd);
  *New = {Done.EventCount, Nanos, Done.MarkedSteps, Done.BackwardSteps,
          LiveSites};
  auto *Entry = reinterpret_cast<CheckpointEntry *>(New + 1);
  for (SiteId Id = 0; Id < Done.SiteCount; ++Id)
    if (Sites[Id].LiveBytes)
      *Entry++ = {Id, Sites[Id].LiveBytes};
  ++CheckpointCount;
  publish(Done.CheckpointsEnd, Done.CheckpointsEnd + Bytes);
}
