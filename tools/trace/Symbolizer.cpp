//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Resolves frames in the binaries that the run used.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Symbolizer.h"
#include "tools/trace/Libraries.h"
#include <sys/stat.h>

using namespace tensorlife;
using namespace tensorlife::trace;

Binary *BinaryCache::open(const std::string &Path) {
  auto [Entry, IsNew] = Binaries.try_emplace(Path);
  if (IsNew)
    Entry->second = Binary::open(Path);
  return Entry->second.get();
}

Symbolizer::Symbolizer(const Trace &Run, BinaryCache &Binaries)
    : Run(Run), Binaries(Binaries), Modules(Run.Modules.size()),
      Frames(Run.Frames.size()), Stacks(Run.Stacks.size()) {}

static bool hasSameSizeAndTime(const std::string &Path,
                               const format::ModuleRecord &Record) {
  struct stat Status;
  return stat(Path.c_str(), &Status) == 0 &&
         uint64_t(Status.st_size) == Record.FileBytes &&
         uint64_t(Status.st_mtim.tv_sec) * 1'000'000'000 +
                 Status.st_mtim.tv_nsec ==
             Record.ModifiedUnixNanos;
}

Binary *Symbolizer::binaryOf(format::ModuleId Module) {
  if (Modules[Module])
    return *Modules[Module];
  const format::ModuleRecord &Record = Run.Modules[Module];
  const std::string &Path = Run.Strings[Record.Path];
  Binary *File = Binaries.open(Path);
  bool Same =
      File && (Record.BuildId ? File->buildId() == Run.Strings[Record.BuildId]
                              : hasSameSizeAndTime(Path, Record));
  if (!Same && !Path.empty()) {
    Unusable.insert(Path);
    Warnings.insert(
        "'" + printable(Path) +
        (File ? "' has been rebuilt since the run" : "' is missing") +
        ", so its frames are shown as addresses");
  }
  return Modules[Module].emplace(Same ? File : nullptr);
}

std::vector<SourceFrame>
Symbolizer::resolve(const format::FrameRecord &Record) {
  std::vector<SourceFrame> Resolved;
  if (Record.File) {
    SourceFrame &Frame = Resolved.emplace_back();
    Frame.Function = Run.Strings[Record.Function];
    Frame.File = Run.Strings[Record.File];
    Frame.Line = Record.Position;
    for (const format::NameRecord &Cell : Run.Cells)
      if (Cell.Name == Record.File)
        Frame.File = "In[" + std::to_string(Cell.Number) + ']';
  } else {
    const std::string &Path = Run.Strings[Run.Modules[Record.Module].Path];
    Binary *File = binaryOf(Record.Module);
    // A debug build of libtorch has gigabytes of lines that no report shows.
    if (File && !isLibraryModule(Path))
      Resolved = File->framesAt(Record.Position);
    if (Resolved.empty())
      Resolved.emplace_back().Function =
          File ? File->functionAt(Record.Position) : "";
    for (SourceFrame &Frame : Resolved) {
      Frame.Module = Path;
      Frame.Address = Record.Position;
    }
  }
  for (SourceFrame &Frame : Resolved)
    Frame.IsUser = isUserCode(Frame);
  return Resolved;
}

const SourceStack &Symbolizer::frames(format::StackId Id) {
  if (Stacks[Id])
    return *Stacks[Id];
  SourceStack Resolved;
  for (format::StackId Part : {Id, Run.Stacks[Id].Parent}) {
    for (format::FrameId Frame : Run.Stacks[Part].Frames) {
      if (Frames[Frame].empty())
        Frames[Frame] = resolve(Run.Frames[Frame]);
      for (const SourceFrame &Each : Frames[Frame])
        Resolved.push_back(&Each);
    }
  }
  return Stacks[Id].emplace(std::move(Resolved));
}

const SourceFrame &Symbolizer::line(format::StackId Id) {
  static const SourceFrame Unknown;
  const SourceStack &Stack = frames(Id);
  const SourceFrame *Bare = nullptr;
  for (const SourceFrame *Frame : Stack) {
    // A static library without lines, such as CUDA's runtime, gives way to the
    // program that it is linked into.
    if (Frame->IsUser && !Frame->File.empty() &&
        (!Bare || Bare->Module == Frame->Module))
      return *Frame;
    if (Frame->IsUser && !Bare)
      Bare = Frame;
  }
  if (Bare) {
    if (!Unusable.count(Bare->Module))
      Warnings.insert(
          "'" + printable(Bare->Module) +
          "' has no debug information; build it with -g to get source lines");
    return *Bare;
  }
  for (const SourceFrame *Frame : Stack)
    if (!Frame->File.empty() && !contains(Frame->File, "/torch/"))
      return *Frame;
  return Stack.empty() ? Unknown : *Stack.front();
}

std::string_view Symbolizer::operatorName(format::StackId Id) {
  // Tail calls can take a dispatcher's frame off the stack, so a kernel's own
  // name serves too.
  std::string_view Outermost;
  for (const SourceFrame *Frame : frames(Id)) {
    if (Frame->IsUser)
      break;
    std::string_view Name = Frame->Function;
    for (std::string_view Space : {"at::_ops::", "at::native::"})
      if (startsWith(Name, Space))
        Outermost = Name.substr(Space.size(),
                                Name.find(':', Space.size()) - Space.size());
  }
  return Outermost;
}
