//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The addresses that captured CUDA graphs work in.
///
/// A replay uses the blocks of its capture again without allocating them, and
/// no other request is served from their pool.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CUDAGRAPHMEMORY_H
#define TENSORLIFE_RUNTIME_SHIM_CUDAGRAPHMEMORY_H

#include "runtime/shim/Loader.h"

namespace tensorlife::shim {

class GraphMemory {
public:
  /// Autograd's threads allocate for a capture too, so it counts for them all.
  void beginCapture() { ++Captures; }
  void endCapture() { Captures -= Captures != 0; }
  bool isCapturing() const { return Captures; }

  void claim(AddressRange Range, uint8_t Device) {
    for (uint64_t Page = pageOf(Range.Begin); Page <= pageOf(Range.End - 1);
         ++Page)
      if (uint8_t *Owner = Pages.insert(Page))
        *Owner = Device;
  }

  void release(AddressRange Range) {
    for (uint64_t Page = pageOf(Range.Begin); Page <= pageOf(Range.End - 1);
         ++Page)
      if (Pages.find(Page))
        Pages.erase(Page);
  }

  bool contains(uintptr_t Address) { return Pages.find(pageOf(Address)); }

  uint64_t bytesOn(uint8_t Device) {
    uint64_t Count = 0;
    Pages.forEach([&](uint64_t, uint8_t Owner) { Count += Owner == Device; });
    return Count * PageBytes;
  }

  void clear() {
    Pages.clear();
    Captures = 0;
  }

private:
  /// The driver maps device memory in these units, so pools share none.
  static constexpr uint64_t PageBytes = 2 << 20;

  static uint64_t pageOf(uintptr_t Address) { return Address / PageBytes + 1; }

  HashMap<uint8_t> Pages;
  uint32_t Captures = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CUDAGRAPHMEMORY_H
