//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sees the storage that libtorch maps: shared memory, and files.
///
/// Shared memory counts as blocks on the CPU. A file's pages are the system's
/// to drop, so only their total is noted.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"

using namespace tensorlife::format;
using namespace tensorlife::shim;

#define STRING "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#define OLD_STRING "Ss"
#define STRING_VIEW "St17basic_string_viewIcSt11char_traitsIcEE"
#define OLD_STRING_VIEW "N3c1017basic_string_viewIcEE"
#define CONSTRUCT(Variant, Name)                                               \
  "_ZN2at12MapAllocator" Variant "ENS_6WithFdE" Name "iim"
#define ADD_COUNT "_ZN2at22RefcountedMapAllocator15initializeAllocEv"
#define CLOSE "_ZN2at12MapAllocator5closeEv"

/// From at::MappedAllocatorModes.
enum Mode { SharedMemory = 2, NoCreate = 8, FromDescriptor = 32 };

/// data() is the allocator's first virtual function.
static uintptr_t dataOf(void *Allocator) {
  using Data = uintptr_t(void *);
  return (**static_cast<Data ***>(Allocator))(Allocator);
}

static void recordMapping(Session &Open, void *Allocator, Mapping New) {
  Mapping *Slot =
      New.Address ? Open->Mappings.insert(addressOf(Allocator)) : nullptr;
  if (!Slot)
    return;
  *Slot = New;
  if (!(New.Modes & SharedMemory)) {
    uint64_t &Most = Open->File.header().MappedBytes;
    Most = std::max(Most, Open->MappedBytes += New.Bytes);
    return;
  }
  const Block *Made = Open->allocate(New.Address, New.Bytes, Memory::Cpu, 0,
                                     Source::Tensor, Open.stack(), Shared);
  // Memory is shared for the sake of another process, whose reads are unseen.
  if (Made && !(New.Modes & (NoCreate | FromDescriptor)))
    Open->Uses.flag(*Made, Exposed);
}

static std::optional<Mapping> forgetMapping(Recorder &State, void *Allocator) {
  const Mapping *Found = State.Mappings.find(addressOf(Allocator));
  if (!Found)
    return std::nullopt;
  Mapping Old = *Found;
  State.Mappings.erase(addressOf(Allocator));
  if (!(Old.Modes & SharedMemory))
    State.MappedBytes -= Old.Bytes;
  else if (State.Live.find(Old.Address))
    State.release(Old.Address, nullptr);
  return Old;
}

template <typename Name>
static void construct(const char *Symbol, void *Allocator, int Tag, Name File,
                      int Descriptor, int Modes, size_t Bytes) {
  hidden<void(void *, int, Name, int, int, size_t)>(Symbol)(
      Allocator, Tag, File, Descriptor, Modes, Bytes);
  uintptr_t Address = Bytes ? dataOf(Allocator) : 0;
  if (Session Open{Session::StackAndTrace})
    recordMapping(Open, Allocator, {Address, Bytes, Modes});
}

#define CONSTRUCTOR_HOOK(Function, Symbol, Name)                               \
  TENSORLIFE_CXX_HOOK void Function(void *, int, Name, int, int,               \
                                    size_t) __asm__(Symbol);                   \
  void Function(void *Allocator, int Tag, Name File, int Descriptor,           \
                int Modes, size_t Bytes) {                                     \
    construct(Symbol, Allocator, Tag, File, Descriptor, Modes, Bytes);         \
  }

#define CONSTRUCTOR_HOOKS(Kind, Mangled, Name)                                 \
  CONSTRUCTOR_HOOK(construct##Kind, CONSTRUCT("C1", Mangled), Name)            \
  CONSTRUCTOR_HOOK(constructBase##Kind, CONSTRUCT("C2", Mangled), Name)

CONSTRUCTOR_HOOKS(String, STRING, const void *)
CONSTRUCTOR_HOOKS(OldString, OLD_STRING, const void *)
CONSTRUCTOR_HOOKS(View, STRING_VIEW, std::string_view)
CONSTRUCTOR_HOOKS(OldView, OLD_STRING_VIEW, std::string_view)

TENSORLIFE_HOOK void addCount(void *) __asm__(ADD_COUNT);
TENSORLIFE_HOOK void closeMapping(void *) __asm__(CLOSE);

/// The 'file_system' strategy puts a count of references before the data.
void addCount(void *Allocator) {
  hidden<decltype(addCount)>(ADD_COUNT)(Allocator);
  uintptr_t Address = dataOf(Allocator);
  if (Session Open{Session::StackAndTrace})
    if (std::optional<Mapping> Old = forgetMapping(*Open, Allocator))
      recordMapping(Open, Allocator, {Address, Old->Bytes, Old->Modes});
}

void closeMapping(void *Allocator) {
  if (Session Open{Session::ExistingTrace})
    forgetMapping(*Open, Allocator);
  hidden<decltype(closeMapping)>(CLOSE)(Allocator);
}
