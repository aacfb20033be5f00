//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads the program headers and dynamic sections of loaded modules.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Loader.h"
#include <algorithm>
#include <cstring>
#include <sched.h>

using namespace tensorlife::shim;

static SharedCache<1024> HiddenSymbols;
static std::atomic<uint64_t> Unloads;
/// The number of threads in dl_iterate_phdr, or -1 during a fork. It is no
/// mutex, since the loader's own lock may be taken before or after it.
static std::atomic<int> Visitors;
[[gnu::tls_model("initial-exec")]] static thread_local bool Forking;

/// Visits the modules in the order of loading until \p Visit returns true.
template <typename Visitor> static void forEachModule(Visitor Visit) {
  for (int Seen = Visitors; !Forking; Seen = Visitors) {
    if (Seen >= 0 && Visitors.compare_exchange_weak(Seen, Seen + 1))
      break;
    sched_yield();
  }
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Context) -> int {
        return (*static_cast<Visitor *>(Context))(*Info);
      },
      &Visit);
  if (!Forking)
    --Visitors;
}

void tensorlife::shim::lockLoaderForFork() {
  for (int Seen = 0; !Visitors.compare_exchange_weak(Seen, -1); Seen = 0)
    sched_yield();
  Forking = true;
}

void tensorlife::shim::unlockLoaderAfterFork() {
  Forking = false;
  Visitors = 0;
}

std::string_view LoadedModule::fileName() const {
  const char *Slash = strrchr(Path, '/');
  return Slash ? Slash + 1 : Path;
}

AddressRange LoadedModule::extent() const {
  AddressRange Extent = {UINTPTR_MAX, 0};
  for (size_t I = 0; I < SegmentCount; ++I) {
    if (Segments[I].p_type != PT_LOAD)
      continue;
    uintptr_t Begin = Bias + Segments[I].p_vaddr;
    Extent.Begin = std::min(Extent.Begin, Begin);
    Extent.End = std::max(Extent.End, Begin + Segments[I].p_memsz);
  }
  return Extent.End ? Extent : AddressRange();
}

AddressRange LoadedModule::globals() const {
  for (size_t I = SegmentCount; I--;)
    if (Segments[I].p_type == PT_LOAD && (Segments[I].p_flags & PF_W))
      return {Bias + Segments[I].p_vaddr,
              Bias + Segments[I].p_vaddr + Segments[I].p_memsz};
  return {};
}

uintptr_t LoadedModule::segment(uint32_t Type) const {
  for (size_t I = 0; I < SegmentCount; ++I)
    if (Segments[I].p_type == Type)
      return Bias + Segments[I].p_vaddr;
  return 0;
}

std::string_view LoadedModule::buildId() const {
  for (size_t I = 0; I < SegmentCount; ++I) {
    if (Segments[I].p_type != PT_NOTE)
      continue;
    uintptr_t Mask = Segments[I].p_align == 8 ? 7 : 3;
    uintptr_t At = Bias + Segments[I].p_vaddr, End = At + Segments[I].p_memsz;
    while (At + sizeof(ElfW(Nhdr)) <= End) {
      const auto *Note = pointerAt<const ElfW(Nhdr)>(At);
      uintptr_t Value = (At + sizeof(*Note) + Note->n_namesz + Mask) & ~Mask;
      At = (Value + Note->n_descsz + Mask) & ~Mask;
      if (At <= End && Note->n_type == NT_GNU_BUILD_ID && Note->n_namesz == 4 &&
          memcmp(Note + 1, "GNU", 4) == 0)
        return {pointerAt<const char>(Value), Note->n_descsz};
    }
  }
  return {};
}

uintptr_t LoadedModule::dynamicAddress(int64_t Tag) const {
  for (const auto *Entry = pointerAt<const ElfW(Dyn)>(segment(PT_DYNAMIC));
       Entry && Entry->d_tag != DT_NULL; ++Entry)
    if (Entry->d_tag == Tag)
      // The loader relocates these in place unless they are read-only.
      return Entry->d_un.d_ptr + (Entry->d_un.d_ptr < Bias ? Bias : 0);
  return 0;
}

bool LoadedModule::dependsOn(std::string_view FileName) const {
  const char *Strings = pointerAt<const char>(dynamicAddress(DT_STRTAB));
  for (const auto *Entry = pointerAt<const ElfW(Dyn)>(segment(PT_DYNAMIC));
       Strings && Entry->d_tag != DT_NULL; ++Entry)
    if (Entry->d_tag == DT_NEEDED && Strings + Entry->d_un.d_val == FileName)
      return true;
  return false;
}

/// The indices of the symbols that may have \p Name, by a DT_GNU_HASH table.
static AddressRange candidatesFor(const char *Name, const uint32_t *Table) {
  uint32_t Hash = 5381;
  for (; *Name; ++Name)
    Hash = Hash * 33 + static_cast<unsigned char>(*Name);
  uint32_t BucketCount = Table[0], FirstHashed = Table[1];
  const uint32_t *Buckets = Table + 4 + Table[2] * (sizeof(ElfW(Addr)) / 4);
  const uint32_t *Chains = Buckets + BucketCount;
  uint32_t First = BucketCount ? Buckets[Hash % BucketCount] : 0;
  if (!First)
    return {};
  uint32_t Last = First;
  while (!(Chains[Last - FirstHashed] & 1))
    ++Last;
  return {First, Last + uintptr_t(1)};
}

AddressRange LoadedModule::symbol(const char *Name) const {
  const auto *Symbols = pointerAt<const ElfW(Sym)>(dynamicAddress(DT_SYMTAB));
  const char *Strings = pointerAt<const char>(dynamicAddress(DT_STRTAB));
  if (!Symbols || !Strings)
    return {};

  AddressRange Indices;
  if (uintptr_t Table = dynamicAddress(DT_GNU_HASH))
    Indices = candidatesFor(Name, pointerAt<const uint32_t>(Table));
  else if (uintptr_t OldTable = dynamicAddress(DT_HASH))
    Indices = {0, pointerAt<const uint32_t>(OldTable)[1]};

  // This bit marks an old version, kept for programs that were linked to it.
  constexpr ElfW(Versym) Outdated = 0x8000;
  const auto *Versions =
      pointerAt<const ElfW(Versym)>(dynamicAddress(DT_VERSYM));
  for (uintptr_t I = Indices.Begin; I < Indices.End; ++I) {
    const ElfW(Sym) &Symbol = Symbols[I];
    if (Symbol.st_shndx != SHN_UNDEF &&
        !(Versions && (Versions[I] & Outdated)) &&
        strcmp(Strings + Symbol.st_name, Name) == 0)
      return {Bias + Symbol.st_value, Bias + Symbol.st_value + Symbol.st_size};
  }
  return {};
}

std::optional<LoadedModule> tensorlife::shim::moduleAt(uintptr_t Address) {
  std::optional<LoadedModule> Found;
  forEachModule([&](const dl_phdr_info &Info) {
    if (LoadedModule(Info).extent().contains(Address))
      Found.emplace(Info);
    return Found.has_value();
  });
  return Found;
}

AddressRange tensorlife::shim::findSymbol(const char *Name) {
  AddressRange Found;
  forEachModule([&](const dl_phdr_info &Info) {
    Found = LoadedModule(Info).symbol(Name);
    return Found.Begin != 0;
  });
  return Found;
}

/// Unlike dlsym(RTLD_NEXT), this also looks into libraries that were loaded
/// with RTLD_LOCAL, as Python loads libtorch.
static uintptr_t searchBehindShim(const char *Name, uintptr_t Caller) {
  std::optional<LoadedModule> Calling = moduleAt(Caller);
  uintptr_t Found = 0;
  bool Behind = false;
  forEachModule([&](const dl_phdr_info &Info) {
    LoadedModule Module(Info);
    if (!Behind) {
      Behind = Module.extent().contains(addressOf(&HiddenSymbols));
      return false;
    }
    uintptr_t Definition = Module.symbol(Name).Begin;
    if (!Definition)
      return false;
    // Each CUDA runtime versions its symbols, so a caller gets the one that it
    // was linked against, unless another hook comes first.
    bool Settled = !Calling || Calling->dependsOn(Module.fileName()) ||
                   (!Found && !Module.versionsItsSymbols());
    if (Settled || !Found)
      Found = Definition;
    return Settled;
  });
  return Found;
}

void *tensorlife::shim::findHidden(const char *Name, const void *Caller) {
  uint64_t Key = mix(mix(0, addressOf(Name)), addressOf(Caller)) | 1;
  uintptr_t Found = HiddenSymbols.find(Key);
  if (!Found) {
    Found = searchBehindShim(Name, addressOf(Caller));
    HiddenSymbols.insert(Key, Found);
  }
  return pointerAt<void>(Found);
}

LoadCounts tensorlife::shim::countLoads() {
  LoadCounts Counts = {};
  forEachModule([&](const dl_phdr_info &Info) {
    Counts = {Info.dlpi_adds, Info.dlpi_subs};
    return true;
  });
  return Counts;
}

uint64_t tensorlife::shim::unloadGeneration() {
  return Unloads.load(std::memory_order_relaxed);
}

bool tensorlife::shim::noticeUnloads() {
  uint64_t Now = countLoads().Unloads;
  if (Unloads.exchange(Now) == Now)
    return false;
  HiddenSymbols.forget();
  return true;
}
