//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks into the modules that the process has loaded.
///
/// Nothing here calls dlsym, whose lock is held while a library's constructors
/// run, and they may wait for the allocator that called the shim.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_LOADER_H
#define TENSORLIFE_RUNTIME_SHIM_LOADER_H

#include "runtime/shim/Containers.h"
#include <link.h>
#include <optional>
#include <string_view>

namespace tensorlife::shim {

struct AddressRange {
  uintptr_t Begin = 0, End = 0;

  bool contains(uintptr_t Address) const {
    return Address - Begin < End - Begin;
  }
};

class LoadedModule {
public:
  explicit LoadedModule(const dl_phdr_info &Info)
      : Bias(Info.dlpi_addr), Path(Info.dlpi_name), Segments(Info.dlpi_phdr),
        SegmentCount(Info.dlpi_phnum) {}

  /// What the loader added to the addresses in the file.
  uintptr_t bias() const { return Bias; }
  /// Empty for the executable.
  const char *path() const { return Path; }
  std::string_view fileName() const;
  AddressRange extent() const;
  /// The last writable segment, which has the global variables.
  AddressRange globals() const;
  std::string_view buildId() const;
  /// The start of the first segment of a PT_ type, or zero.
  uintptr_t segment(uint32_t Type) const;

  /// An exported definition, or an empty range.
  AddressRange symbol(const char *Name) const;
  bool dependsOn(std::string_view FileName) const;
  bool versionsItsSymbols() const { return dynamicAddress(DT_VERDEF); }

private:
  uintptr_t dynamicAddress(int64_t Tag) const;

  uintptr_t Bias;
  const char *Path;
  const ElfW(Phdr) * Segments;
  size_t SegmentCount;
};

std::optional<LoadedModule> moduleAt(uintptr_t Address);

/// The first exported definition in any module, or an empty range.
AddressRange findSymbol(const char *Name);

/// The definition that one of the shim's hooks hides, or null. \p Name has to
/// be a literal. \p Caller picks among several CUDA runtimes in one process.
void *findHidden(const char *Name, const void *Caller);

template <typename Function>
Function *hidden(const char *Name, const void *Caller = nullptr) {
  return reinterpret_cast<Function *>(findHidden(Name, Caller));
}

struct LoadCounts {
  uint64_t Loads, Unloads;
};
LoadCounts countLoads();

/// Rises whenever a module was unloaded, as its addresses may get a new
/// meaning.
uint64_t unloadGeneration();
/// Returns whether a module was unloaded since the last call.
bool noticeUnloads();

/// A child inherits the loader's lock as it was, so these keep the shim's other
/// threads out of the loader during a fork.
void lockLoaderForFork();
void unlockLoaderAfterFork();

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_LOADER_H
