//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns addresses and code objects into records that outlive the process.
///
/// Large buffers are static, since the thread's stack may be small. The
/// recorder's lock guards them.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Catalog.h"
#include "runtime/shim/SystemCalls.h"
#include "runtime/shim/TextWriter.h"
#include <algorithm>

using namespace tensorlife::format;
using namespace tensorlife::shim;

/// The end of the catalog is left to faults and holders.
constexpr uint64_t ReservedBytes = 32 << 10;

template <typename Writer>
uint32_t Catalog::intern(Table &Known, uint64_t Hash, Writer Write) {
  if (const uint32_t *Id = Known.Ids.find(Hash | 1))
    return *Id;
  if (!Write())
    return 0;
  ++Known.Count;
  if (uint32_t *Id = Known.Ids.insert(Hash | 1))
    *Id = Known.Count;
  return Known.Count;
}

StringId Catalog::string(std::string_view Text) {
  if (Text.size() > PATH_MAX)
    Text.remove_suffix(Text.size() - PATH_MAX);
  uint64_t Hash = Text.size();
  for (char Letter : Text)
    Hash = mix(Hash, static_cast<unsigned char>(Letter));
  return intern(Strings, mix(Hash, 0), [&] {
    return File.appendRecord(RecordKind::String, Text.data(), Text.size());
  });
}

/// realpath() takes kilobytes of stack.
static std::string_view realPathOf(const char *Name) {
  static char Path[PATH_MAX];
  OpenFile File(Name, O_PATH);
  char Link[32];
  TextWriter(Link, sizeof(Link))
      << "/proc/self/fd/" << uint64_t(File.descriptor());
  ssize_t Size = readlink(Link, Path, sizeof(Path));
  return Size > 0 ? std::string_view(Path, Size) : Name;
}

ModuleId Catalog::module(const LoadedModule &Loaded) {
  return intern(Modules, mix(unloadGeneration(), Loaded.extent().Begin), [&] {
    const char *Name = *Loaded.path() ? Loaded.path() : "/proc/self/exe";
    FileStatus Status = statusOf(Name);
    ModuleRecord Record = {string(realPathOf(Name)), 0, Status.Bytes,
                           Status.ModifiedUnixNanos};

    char Hex[128];
    size_t Length = 0;
    for (unsigned char Byte : Loaded.buildId())
      for (int Digit : {Byte >> 4, Byte & 15})
        if (Length < sizeof(Hex))
          Hex[Length++] = "0123456789abcdef"[Digit];
    if (Length)
      Record.BuildId = string({Hex, Length});
    return File.appendRecord(RecordKind::Module, &Record, sizeof(Record));
  });
}

FrameId Catalog::nativeFrame(uintptr_t ReturnAddress) {
  return intern(Frames, mix(mix(0, unloadGeneration()), ReturnAddress), [&] {
    FrameRecord Record = {};
    Record.Position = ReturnAddress - 1;
    if (std::optional<LoadedModule> Loaded = moduleAt(Record.Position)) {
      Record.Position -= Loaded->bias();
      Record.Module = module(*Loaded);
    }
    return File.appendRecord(RecordKind::Frame, &Record, sizeof(Record));
  });
}

FrameId Catalog::pythonFrame(const python::Frame &Frame) {
  return intern(Frames, Frame.Key, [&] {
    static python::TextBuffer Buffer;
    FrameRecord Record = {};
    Record.Position = std::max(python::lineOf(Frame), 0);
    Record.File = string(python::fileOf(Frame, Buffer));
    Record.Function = string(python::functionOf(Frame, Buffer));
    return File.appendRecord(RecordKind::Frame, &Record, sizeof(Record));
  });
}

bool Catalog::writeStack(const CallStack &Stack, StackId Parent) {
  if (File.catalogBytesLeft() < ReservedBytes) {
    File.setFlag(LostStacks);
    return false;
  }
  static uint32_t Record[1 + NativeStack::MaxDepth + python::Stack::MaxDepth];
  size_t Count = 0;
  Record[Count++] = Parent;
  auto Add = [&](FrameId Id) {
    if (Id)
      Record[Count++] = Id;
  };

  static AddressRange Shim;
  if (!Shim.End)
    Shim = moduleAt(addressOf(&Shim))->extent();
  for (unsigned I = 0; I < Stack.Native.Depth; ++I)
    if (!Shim.contains(Stack.Native.Frames[I]))
      Add(nativeFrame(Stack.Native.Frames[I]));
  for (unsigned I = 0; I < Stack.Python.Depth; ++I)
    Add(pythonFrame(Stack.Python.Frames[I]));
  return File.appendRecord(RecordKind::Stack, Record, Count * sizeof(*Record));
}

StackId Catalog::stack(const CallStack &Stack, StackId Parent) {
  return intern(Stacks, mix(Stack.Hash, Parent),
                [&] { return writeStack(Stack, Parent); });
}

void Catalog::clear() {
  for (Table *Known : {&Strings, &Modules, &Frames, &Stacks}) {
    Known->Ids.clear();
    Known->Count = 0;
  }
}
