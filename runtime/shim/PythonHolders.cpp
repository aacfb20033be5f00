//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns the agent's tensors into sites, and records each fact once.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/PythonHolders.h"
#include "runtime/shim/PythonTensors.h"
#include "runtime/shim/Session.h"

using namespace tensorlife::format;
using namespace tensorlife::shim;
using namespace tensorlife::shim::python;

/// Visits each block of a list of tensors once.
template <typename Visitor>
static void forEachBlock(Recorder &State, Object *Tensors, Visitor Visit) {
  ptrdiff_t Count = Python.ListSize(Tensors);
  HashMap<bool> Seen;
  for (ptrdiff_t I = 0; I < Count; ++I) {
    Block *Held = blockOfTensor(State, Python.ListItem(Tensors, I));
    bool *Visited = Held && Count > 1 ? Seen.insert(Held->Born + 1) : nullptr;
    if (Held && !(Visited && std::exchange(*Visited, true)))
      Visit(*Held);
  }
  Seen.clear();
}

Object *python::recordHolder(Object *, Object *Arguments) {
  const char *Name;
  Hold How;
  Object *Tensors;
  unsigned long long Nodes;
  if (!Python.Parse(Arguments, "sIOK", &Name, &How, &Tensors, &Nodes))
    return nullptr;
  if (Session Open{Session::ExistingTrace}) {
    HashMap<HolderRecord> BySite;
    forEachBlock(*Open, Tensors, [&](const Block &Held) {
      if (Held.Bytes <= ScalarBytes && How != Hold::Nodes)
        return;
      if (HolderRecord *Sum = BySite.insert(Held.Site + uint64_t(1)))
        *Sum = {0, Held.Site,
                How == Hold::Nodes ? Nodes : Sum->Bytes + Held.Bytes, How,
                Sum->Blocks + 1};
    });
    BySite.forEach([&](uint64_t, HolderRecord &Record) {
      // A model's parameters are many holders with a small share each.
      if (How != Hold::Nodes &&
          Record.Bytes < Open->File.site(Record.Site).LiveBytes / 64)
        return;
      Record.Name = Open->Names.string(Name);
      uint64_t Key = mix(mix(mix(0, Record.Name), Record.Site), uint64_t(How));
      if (Open->Searches.isNews(Key, Record.Bytes))
        Open->File.appendRecord(RecordKind::Holder, &Record, sizeof(Record));
    });
    BySite.clear();
  }
  return Python.Build("");
}

static void recordName(Recorder &State, RecordKind Kind, const char *Name,
                       uint32_t Number) {
  NameRecord Record = {State.Names.string(Name), Number};
  uint64_t Key = mix(mix(mix(1, Record.Name), Number), uint64_t(Kind));
  if (State.Searches.isNews(Key, 1))
    State.File.appendRecord(Kind, &Record, sizeof(Record));
}

Object *python::recordModule(Object *, Object *Arguments) {
  const char *Name;
  Object *Module, *Tensors;
  if (!Python.Parse(Arguments, "sOO", &Name, &Module, &Tensors))
    return nullptr;
  if (Session Open{Session::ExistingTrace}) {
    forEachBlock(*Open, Tensors, [&](const Block &Held) {
      Open->File.site(Held.Site).Traits |= ModuleState;
      Open->Uses.setModule(Held, addressOf(Module));
    });
    if (uint32_t Number = Open->Uses.numberOfModule(addressOf(Module)))
      recordName(*Open, RecordKind::ModuleName, Name, Number);
  }
  return Python.Build("");
}

Object *python::recordCell(Object *, Object *Arguments) {
  const char *File;
  unsigned Number;
  if (!Python.Parse(Arguments, "sI", &File, &Number))
    return nullptr;
  if (Session Open{Session::ExistingTrace})
    recordName(*Open, RecordKind::Cell, File, Number);
  return Python.Build("");
}

Object *python::recordCollectorOff(Object *, Object *) {
  if (Session Open{Session::ExistingTrace})
    Open->File.setFlag(CollectorOff);
  return Python.Build("");
}
