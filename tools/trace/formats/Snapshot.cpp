//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes PyTorch's memory snapshot.
///
/// It has no notion of processes or of the CPU, so each pool of each process
/// becomes a device. It also wants segments, so each live block becomes one.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Formats.h"
#include <ostream>

using namespace tensorlife;
using namespace tensorlife::trace;

namespace {

/// Writes protocol 2 of Python's pickle, with plain data only.
class Pickler {
public:
  explicit Pickler(std::ostream &Out) : Out(Out) { Out << "\x80\x02"; }
  ~Pickler() { Out << '.'; }

  void value(uint64_t Number) {
    Out << "\x8a\x08";
    littleEndian(Number, 8);
  }
  void value(const std::string &Text) {
    shared(Texts[Text], [&] {
      std::string Valid = printable(Text);
      Out << 'X';
      littleEndian(Valid.size(), 4);
      Out << Valid;
    });
  }
  template <typename T> void field(const char *Key, const T &Value) {
    value(Key);
    value(Value);
  }

  template <typename Writer> void dict(Writer WriteFields) {
    Out << "}(";
    WriteFields();
    Out << 'u';
  }
  template <typename Writer> void list(Writer WriteItems) {
    Out << "](";
    WriteItems();
    Out << 'e';
  }

  /// Writes an object the first time, and a reference to it afterwards.
  template <typename Writer> void shared(uint32_t &Slot, Writer Write) {
    if (Slot) {
      Out << 'j';
    } else {
      Write();
      Slot = ++SlotCount;
      Out << 'r';
    }
    littleEndian(Slot, 4);
  }

private:
  void littleEndian(uint64_t Number, int Bytes) {
    for (int I = 0; I < Bytes; ++I)
      Out.put(static_cast<char>(Number >> 8 * I));
  }

  std::ostream &Out;
  std::map<std::string, uint32_t> Texts;
  uint32_t SlotCount = 0;
};

struct Device {
  const Process *Owner;
  unsigned Pool;
};

class SnapshotWriter {
public:
  explicit SnapshotWriter(std::ostream &Out) : Pickle(Out) {}

  void write(const std::vector<Device> &Devices);

private:
  void writeFrames(const Process &Owner, format::StackId Stack);
  void writeSegment(const Device &On, size_t Index, uint64_t Address,
                    uint64_t Bytes, format::SiteId Site);
  void writeSegments(const Device &On, size_t Index);
  void writeAction(const Device &On, const char *Action,
                   const format::Event &Each, format::StackId Stack);
  void writeHistory(const Device &On);

  Pickler Pickle;
  std::map<std::pair<const Process *, format::StackId>, uint32_t> Stacks;
};

} // namespace

void SnapshotWriter::writeFrames(const Process &Owner, format::StackId Stack) {
  Pickle.value("frames");
  Pickle.shared(Stacks[{&Owner, Stack}], [&] {
    Pickle.list([&] {
      for (const SourceFrame *Frame : Owner.Symbols.frames(Stack))
        Pickle.dict([&] {
          Pickle.field("filename",
                       Frame->File.empty() ? Frame->Module : Frame->File);
          Pickle.field("line", Frame->Line);
          Pickle.field("name", Frame->Function);
        });
    });
  });
}

void SnapshotWriter::writeSegment(const Device &On, size_t Index,
                                  uint64_t Address, uint64_t Bytes,
                                  format::SiteId Site) {
  Pickle.dict([&] {
    Pickle.field("device", Index);
    Pickle.field("address", Address);
    Pickle.field("stream", uint64_t(0));
    Pickle.field("segment_type", "large");
    for (const char *Key :
         {"total_size", "allocated_size", "active_size", "requested_size"})
      Pickle.field(Key, Bytes);
    Pickle.value("blocks");
    Pickle.list([&] {
      Pickle.dict([&] {
        Pickle.field("address", Address);
        Pickle.field("size", Bytes);
        Pickle.field("requested_size", Bytes);
        Pickle.field("state", "active_allocated");
        writeFrames(*On.Owner, On.Owner->Run.Sites[Site].Stack);
      });
    });
  });
}

void SnapshotWriter::writeSegments(const Device &On, size_t Index) {
  const Trace &Run = On.Owner->Run;
  std::vector<uint64_t> Older = Run.bytesBeforeEvents();
  std::map<uint64_t, const format::Event *> Live;
  for (const format::Event &Each : Run.Events) {
    if (!changesMemory(Each) || Run.Sites[Each.Site].Pool != On.Pool)
      continue;
    if (Each.Kind == format::EventKind::Allocate)
      Live[Each.Address] = &Each;
    else if (!Live.erase(Each.Address))
      Older[Each.Site] -= std::min(Older[Each.Site], Each.Bytes);
  }
  for (auto [Address, Made] : Live)
    writeSegment(On, Index, Address, Made->Bytes, Made->Site);

  // Of older blocks only each site's sum is known. It gets an unreal address.
  uint64_t Address = uint64_t(1) << 52;
  for (format::SiteId Site = 0; Site < Older.size(); Address += Older[Site++])
    if (Older[Site] && Run.Sites[Site].Pool == On.Pool)
      writeSegment(On, Index, Address, Older[Site], Site);
}

void SnapshotWriter::writeAction(const Device &On, const char *Action,
                                 const format::Event &Each,
                                 format::StackId Stack) {
  Pickle.dict([&] {
    Pickle.field("action", Action);
    Pickle.field("addr", Each.Address);
    Pickle.field("size", Each.Bytes);
    Pickle.field("stream", uint64_t(0));
    Pickle.field("time_us",
                 (On.Owner->Run.Id.StartUnixNanos + Each.Nanos) / 1000);
    writeFrames(*On.Owner, Stack);
  });
}

void SnapshotWriter::writeHistory(const Device &On) {
  const Trace &Run = On.Owner->Run;
  for (const format::Event &Each : Run.Events) {
    if (!changesMemory(Each) || Run.Sites[Each.Site].Pool != On.Pool ||
        (Each.Flags & format::Relabel))
      continue;
    format::StackId Stack = Run.Sites[Each.Site].Stack;
    if (Each.Kind == format::EventKind::Allocate) {
      writeAction(On, "alloc", Each, Stack);
    } else {
      writeAction(On, "free_requested", Each, Stack);
      writeAction(On, "free_completed", Each, Stack);
    }
  }
}

void SnapshotWriter::write(const std::vector<Device> &Devices) {
  Pickle.dict([&] {
    Pickle.value("segments");
    Pickle.list([&] {
      for (size_t I = 0; I < Devices.size(); ++I)
        writeSegments(Devices[I], I);
    });
    Pickle.value("device_traces");
    Pickle.list([&] {
      for (const Device &On : Devices)
        Pickle.list([&] { writeHistory(On); });
    });
    Pickle.value("tensorlife_devices");
    Pickle.list([&] {
      for (const Device &On : Devices)
        Pickle.value(On.Owner->Run.poolName(On.Pool) + " in " +
                     On.Owner->label());
    });
  });
}

void trace::writeSnapshot(const Report &Whole, std::ostream &Out) {
  std::vector<Device> Devices;
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    for (unsigned Pool = 0; Pool < Each->Run.Pools.size(); ++Pool)
      Devices.push_back({Each.get(), Pool});
  // PyTorch's viewer opens on the first device.
  sortBy(Devices, [](const Device &On) {
    const format::Pool &Pool = On.Owner->Run.Pools[On.Pool];
    return std::pair(Pool.Kind != format::Memory::Cuda, Pool.Index);
  });
  SnapshotWriter(Out).write(Devices);
}

bool trace::startsLikeSnapshot(std::string_view Start) {
  // Python itself would remember the first key with a shorter opcode than 'r'.
  using namespace std::string_view_literals;
  return startsWith(Start, "\x80\x02}(X\x08\0\0\0segmentsr"sv);
}
