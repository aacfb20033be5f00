//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads a trace's file, and trusts nothing in it.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Trace.h"
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <optional>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

using namespace tensorlife;
using namespace tensorlife::format;
using trace::ByteSource;
using trace::Error;
using trace::Result;
using trace::Trace;

/// No device comes near this, and sums of such sizes do not overflow.
constexpr uint64_t MaxBytes = uint64_t(1) << 52;

/// Moves one value off the front of \p Bytes.
template <typename T> static bool take(std::string_view &Bytes, T &Value) {
  if (Bytes.size() < sizeof(T))
    return false;
  memcpy(&Value, Bytes.data(), sizeof(T));
  Bytes.remove_prefix(sizeof(T));
  return true;
}

template <typename T>
static void appendAll(std::string_view Bytes, std::vector<T> &Values) {
  Values.reserve(Values.size() + Bytes.size() / sizeof(T));
  for (T Value; take(Bytes, Value);)
    Values.push_back(Value);
}

namespace {

/// The process may write on while this reads. So each part is read after those
/// that refer to it, with the header's latest counts.
class Parser {
public:
  explicit Parser(const ByteSource &Read) : Read(Read) {}

  Result<Trace> parse();

private:
  std::optional<Error> readFirstHeader();
  void refreshHeader();
  std::string readPart(const Region &Part, uint64_t From, uint64_t Bytes);

  /// Each returns whether its part is sound.
  bool readLives();
  bool readEvents();
  bool readCheckpoints();
  bool readSites();
  bool readCatalog();
  bool addRecord(RecordKind Kind, std::string_view Payload);
  bool checkPools();
  bool checkSites();
  bool checkLives();
  bool checkEvents();
  bool checkSiteReferences();

  bool isString(StringId Id) const { return Id < Out.Strings.size(); }
  bool isStack(StackId Id) const { return Id < Out.Stacks.size(); }
  /// Whether references may lead past the end of what was read.
  bool isPartial() const {
    return Out.Truncated || Out.Done.Ending == State::Open;
  }
  /// Clears an ID that a partial trace cannot resolve.
  bool resolve(uint32_t &Id, size_t Count) const;

  const ByteSource &Read;
  Header Head = {};
  Trace Out;
};

} // namespace

std::optional<Error> Parser::readFirstHeader() {
  std::string Bytes = Read(0, sizeof(Header));
  if (Bytes.empty())
    return Error{
        "it is empty, so its process ran unobserved; the disk may have "
        "had no room for it"};
  memcpy(&Head, Bytes.data(), Bytes.size());
  if (memcmp(Head.Magic, Magic, std::min(Bytes.size(), sizeof(Magic))) != 0)
    return Error{"it is not a tensorlife trace"};
  if (Head.Version > Version)
    return Error{"it has format version " + std::to_string(Head.Version) +
                 ", and this tensorlife reads up to version " +
                 std::to_string(Version) + "; use a newer tensorlife"};
  if (Bytes.size() < sizeof(Header))
    return Error{"it is cut off inside its header"};

  uint64_t End = HeaderBytes;
  bool Sound = Head.Version != 0 &&
               Head.IdentityChecksum == checksum(&Head.Id, sizeof(Head.Id)) &&
               Head.Done.Ending <= State::Quit &&
               Head.Id.Events.Bytes >= sizeof(Event);
  for (const Region &Part :
       {Head.Id.Catalog, Head.Id.Sites, Head.Id.Checkpoints, Head.Id.Events}) {
    Sound &=
        Part.Offset >= End && Part.Offset < MaxBytes && Part.Bytes < MaxBytes;
    End = Part.Offset + Part.Bytes;
  }
  if (!Sound)
    return Error{"its header is corrupt"};
  Out.Id = Head.Id;
  Out.Done = Head.Done;
  return std::nullopt;
}

void Parser::refreshHeader() {
  std::string Bytes = Read(0, sizeof(Header));
  memcpy(&Head, Bytes.data(), Bytes.size());
}

std::string Parser::readPart(const Region &Part, uint64_t From,
                             uint64_t Bytes) {
  std::string Found = Read(Part.Offset + From, Bytes);
  Out.Truncated |= Found.size() < Bytes;
  return Found;
}

bool Parser::readLives() {
  const Window Watched = Out.Watched = Head.Watched;
  if (Watched.Lives.Offset >= MaxBytes || Watched.LifeCount >= Never ||
      Watched.LifeCount > Watched.Lives.Bytes / sizeof(Life))
    return false;
  appendAll(readPart(Watched.Lives, 0, Watched.LifeCount * sizeof(Life)),
            Out.Lives);
  // The next window may have begun to overwrite this one.
  refreshHeader();
  if (Head.Watched.Number != Watched.Number || !Out.has(SeesUses))
    Out.Lives.clear();
  return true;
}

bool Parser::readEvents() {
  const Region &Part = Out.Id.Events;
  uint64_t Slots = Part.Bytes / sizeof(Event), Count = Out.Done.EventCount;
  uint64_t Newest = Count <= Slots ? Count : Count % Slots;
  std::string Ring = readPart(Part, 0, std::min(Count, Slots) * sizeof(Event));
  Out.FirstEvent = Count - Newest;
  if (Count > Slots && !Out.Truncated) {
    appendAll(std::string_view(Ring).substr(Newest * sizeof(Event)),
              Out.Events);
    Out.FirstEvent = Count - Slots;
  }
  appendAll(std::string_view(Ring).substr(0, Newest * sizeof(Event)),
            Out.Events);

  // Leave out the slots that were written meanwhile, or half written at a kill.
  refreshHeader();
  uint64_t Written = Head.Done.EventCount + (Out.Done.Ending == State::Open);
  if (Written > Slots && Written - Slots > Out.FirstEvent) {
    uint64_t Stale =
        std::min<uint64_t>(Written - Slots - Out.FirstEvent, Out.Events.size());
    Out.Events.erase(Out.Events.begin(), Out.Events.begin() + ptrdiff_t(Stale));
    Out.FirstEvent += Stale;
  }
  return true;
}

bool Parser::readCheckpoints() {
  const Region &Part = Out.Id.Checkpoints;
  uint64_t End = Head.Done.CheckpointsEnd;
  if (End > Part.Bytes)
    return false;
  uint64_t Begin = End > Part.Bytes / 2 ? Part.Bytes / 2 : 0;
  std::string Bytes = readPart(Part, Begin, End - Begin);
  for (std::string_view Rest = Bytes; !Rest.empty();) {
    trace::Checkpoint Next = {};
    if (!take<Checkpoint>(Rest, Next) ||
        Next.EntryCount > Rest.size() / sizeof(CheckpointEntry))
      return Bytes.size() < End - Begin;
    size_t Size = Next.EntryCount * sizeof(CheckpointEntry);
    appendAll(Rest.substr(0, Size), Next.Entries);
    Rest.remove_prefix(Size);
    if (!Out.Checkpoints.empty() &&
        (Next.Event <= Out.Checkpoints.back().Event ||
         Next.Nanos < Out.Checkpoints.back().Nanos))
      return false;
    Out.Checkpoints.push_back(std::move(Next));
  }
  return true;
}

bool Parser::readSites() {
  refreshHeader();
  if (Head.Done.SiteCount > Out.Id.Sites.Bytes / sizeof(Site))
    return false;
  appendAll(readPart(Out.Id.Sites, 0, Head.Done.SiteCount * sizeof(Site)),
            Out.Sites);
  if (Head.Version == 1)
    for (Site &Each : Out.Sites)
      Each.LiveNodes = Each.MostNodes = 0;
  return true;
}

bool Parser::addRecord(RecordKind Kind, std::string_view Payload) {
  switch (Kind) {
  case RecordKind::String:
    Out.Strings.emplace_back(Payload);
    return true;
  case RecordKind::Module: {
    ModuleRecord &New = Out.Modules.emplace_back();
    return take(Payload, New) && isString(New.Path) && isString(New.BuildId);
  }
  case RecordKind::Frame: {
    FrameRecord &New = Out.Frames.emplace_back();
    return take(Payload, New) && New.Module < Out.Modules.size() &&
           isString(New.File) && isString(New.Function);
  }
  case RecordKind::Stack: {
    trace::Stack New;
    if (!take(Payload, New.Parent) || !isStack(New.Parent) ||
        Out.Stacks[New.Parent].Parent)
      return false;
    appendAll(Payload, New.Frames);
    return trace::allOf(Out.Stacks.emplace_back(std::move(New)).Frames,
                        [&](FrameId Id) { return Id < Out.Frames.size(); });
  }
  case RecordKind::Fault: {
    FaultRecord &New = Out.Faults.emplace_back();
    return take(Payload, New) && New.Kind <= FaultKind::Refusal &&
           isStack(New.Stack) && isStack(New.FreeStack) && isString(New.Call);
  }
  case RecordKind::Holder: {
    HolderRecord &New = Out.Holders.emplace_back();
    return take(Payload, New) && isString(New.Name) && New.How <= Hold::Nodes;
  }
  case RecordKind::ModuleName:
  case RecordKind::Cell: {
    NameRecord &New =
        (Kind == RecordKind::Cell ? Out.Cells : Out.ModuleNames).emplace_back();
    return take(Payload, New) && isString(New.Name);
  }
  }
  return false;
}

bool Parser::readCatalog() {
  refreshHeader();
  uint64_t Size = Head.Done.CatalogBytes;
  if (Size > Out.Id.Catalog.Bytes)
    return false;
  std::string Bytes = readPart(Out.Id.Catalog, 0, Size);
  for (std::string_view Rest = Bytes; !Rest.empty();) {
    RecordHeader Start;
    if (!take(Rest, Start) || Start.Bytes > Rest.size())
      return Bytes.size() < Size;
    if (Start.Checksum != checksum(Rest.data(), Start.Bytes) ||
        !addRecord(Start.Kind, Rest.substr(0, Start.Bytes)))
      return false;
    Rest.remove_prefix(Start.Bytes);
  }
  return true;
}

bool Parser::resolve(uint32_t &Id, size_t Count) const {
  if (Id < Count)
    return true;
  Id = 0;
  return isPartial();
}

bool Parser::checkPools() {
  Out.MappedBytes = Head.MappedBytes;
  Out.GraphInGradients = Head.GraphInGradients;
  if (Head.Done.PoolCount > MaxPools ||
      !resolve(Out.GraphInGradients, Out.Stacks.size()) ||
      !resolve(Out.Done.CommandLine, Out.Strings.size()))
    return false;
  Out.Pools.assign(Head.Pools, Head.Pools + Head.Done.PoolCount);
  for (Pool &Each : Out.Pools) {
    if (Each.Kind > Memory::Pinned || Each.PeakBytes >= MaxBytes ||
        !resolve(Each.LastFailure.Stack, Out.Stacks.size()) ||
        !resolve(Each.AtPeak.FreeStack, Out.Stacks.size()))
      return false;
    if (Each.AtPeak.OldBytes &&
        std::max(Each.AtPeak.OldSite, Each.AtPeak.NewSite) >=
            Out.Sites.size()) {
      if (!isPartial())
        return false;
      Each.AtPeak = {};
    }
  }
  return true;
}

bool Parser::checkSites() {
  std::vector<uint64_t> PoolBytes(Out.Pools.size());
  for (Site &Each : Out.Sites) {
    if (Each.Pool >= Out.Pools.size() || Each.From > Source::Pinned ||
        Each.LiveBytes >= MaxBytes || !isStack(Each.Stack) ||
        !isString(Each.EscapedScope))
      return false;
    PoolBytes[Each.Pool] += Each.LiveBytes;
  }
  for (size_t Id = 0; Id < Out.Pools.size() && !isPartial(); ++Id)
    if (PoolBytes[Id] != Out.Pools[Id].LiveBytes)
      return false;
  return true;
}

bool Parser::checkLives() {
  if (Out.Truncated)
    Out.Lives.clear();
  Tick Next = 0;
  uint32_t Backwards = 0;
  for (Life &Each : Out.Lives) {
    ++Next;
    if (Each.Site >= Out.Sites.size() || !Each.Bytes ||
        Each.Bytes > Each.PoolBytes || Each.PoolBytes >= MaxBytes ||
        Each.Backwards < std::exchange(Backwards, Each.Backwards) ||
        std::min({Each.LastUse, Each.LastWholeUse, Each.End}) < Next ||
        !resolve(Each.UseStack, Out.Stacks.size()) ||
        !resolve(Each.FreeStack, Out.Stacks.size()))
      return false;
  }
  return true;
}

bool Parser::checkEvents() {
  std::vector<std::optional<uint64_t>> SiteBytes(Out.Sites.size());
  uint64_t Nanos = 0;
  for (const Event &Each : Out.Events) {
    if (Each.Kind < EventKind::Allocate || Each.Kind > EventKind::Collection ||
        Each.Nanos < Nanos || Each.Bytes >= MaxBytes ||
        Each.SiteBytes >= MaxBytes)
      return false;
    Nanos = Each.Nanos;
    if (!trace::changesMemory(Each))
      continue;
    uint64_t Before = Each.Kind == EventKind::Free
                          ? Each.SiteBytes + Each.Bytes
                          : Each.SiteBytes - Each.Bytes;
    if (Each.Site >= Out.Sites.size() || Before >= MaxBytes ||
        Before != SiteBytes[Each.Site].value_or(Out.FirstEvent ? Before : 0))
      return false;
    SiteBytes[Each.Site] = Each.SiteBytes;
  }
  return true;
}

bool Parser::checkSiteReferences() {
  for (const trace::Checkpoint &Each : Out.Checkpoints) {
    uint64_t Least = 0;
    for (const CheckpointEntry &Entry : Each.Entries) {
      if (Entry.Site < Least || Entry.Site >= Out.Sites.size() ||
          Entry.LiveBytes >= MaxBytes)
        return false;
      Least = Entry.Site + 1;
    }
  }

  bool Dangles = false;
  for (FaultRecord &Each : Out.Faults) {
    if (Each.Bytes && Each.Site >= Out.Sites.size()) {
      Each.Bytes = 0;
      Dangles = true;
    }
  }
  std::vector<HolderRecord> Holders;
  for (const HolderRecord &Each : Out.Holders)
    if (Each.Site < Out.Sites.size())
      Holders.push_back(Each);
  Dangles |= Holders.size() < Out.Holders.size();
  Out.Holders = std::move(Holders);
  return !Dangles || isPartial();
}

Result<Trace> Parser::parse() {
  if (std::optional<Error> Failure = readFirstHeader())
    return *Failure;
  constexpr struct {
    bool (Parser::*Run)();
    const char *Part;
  } Stages[] = {
      {&Parser::readLives, "list of lives"},
      {&Parser::readEvents, "list of events"},
      {&Parser::readCheckpoints, "list of checkpoints"},
      {&Parser::readSites, "table of sites"},
      {&Parser::readCatalog, "catalog of stacks"},
      {&Parser::checkPools, "header"},
      {&Parser::checkSites, "table of sites"},
      {&Parser::checkLives, "list of lives"},
      {&Parser::checkEvents, "list of events"},
      {&Parser::checkSiteReferences, "list of checkpoints or catalog"}};
  for (const auto &Stage : Stages)
    if (!(this->*Stage.Run)())
      return Error{std::string("its ") + Stage.Part + " is corrupt"};
  return std::move(Out);
}

Result<Trace> trace::parseTrace(const ByteSource &Read) {
  return Parser(Read).parse();
}

Result<Trace> trace::readTrace(const std::string &Path) {
  auto Fail = [&](const std::string &Reason) {
    return Error{"cannot read the trace '" + printable(Path) + "': " + Reason};
  };
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (File < 0)
    return Fail(strerror(errno));

  // The file is not mapped, since its process shortens it at the end.
  int ReadError = 0;
  Result<Trace> Parsed = parseTrace([&](uint64_t Offset, uint64_t Wanted) {
    struct stat Status = {};
    if (fstat(File, &Status) != 0 || !S_ISREG(Status.st_mode))
      ReadError = S_ISDIR(Status.st_mode) ? EISDIR : ESPIPE;
    uint64_t Size = ReadError ? 0 : Status.st_size;
    std::string Bytes(Offset < Size ? std::min(Wanted, Size - Offset) : 0,
                      '\0');
    size_t Done = 0;
    for (ssize_t Count = 1; Count > 0 && Done < Bytes.size();) {
      Count =
          pread(File, &Bytes[Done], Bytes.size() - Done, off_t(Offset + Done));
      if (Count < 0)
        ReadError = errno;
      else
        Done += Count;
    }
    Bytes.resize(Done);
    return Bytes;
  });
  close(File);
  if (ReadError)
    return Fail(strerror(ReadError));
  if (!Parsed)
    return Fail(Parsed.error().Message);
  Parsed->Path = Path;
  return Parsed;
}
