//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Keeps the totals of each site and pool, and the moments worth remembering.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_LEDGER_H
#define TENSORLIFE_RUNTIME_SHIM_LEDGER_H

#include "runtime/shim/Block.h"
#include "runtime/shim/Containers.h"
#include "runtime/shim/TraceFile.h"
#include <optional>

namespace tensorlife::shim {

/// Every operation takes constant time.
class Ledger {
public:
  constexpr explicit Ledger(TraceFile &File) : File(File) {}

  /// These are empty when the trace has no room left.
  std::optional<uint8_t> pool(format::Memory Kind, uint32_t Index);
  std::optional<format::SiteId> site(format::StackId Stack, uint8_t Pool,
                                     format::Source From, uint8_t Flags);

  format::Pool &poolOf(const Block &Held) {
    return File.header().Pools[File.site(Held.Site).Pool];
  }

  void add(uintptr_t Address, Block &New, uint8_t EventFlags);
  /// Whether freeing the block now would be a handover, so that remove() needs
  /// the stack.
  bool isHandover(const Block &Old);
  void remove(uintptr_t Address, const Block &Old, uint8_t EventFlags,
              format::StackId FreeStack);
  /// Moves a block to another site of the same pool.
  void relabel(uintptr_t Address, Block &Moved, format::SiteId To);

  void clear();

private:
  /// The latest large block of a pool, if no large one was freed since.
  struct Newcomer {
    uint64_t Born, Bytes;
    format::SiteId Site;
    bool SetPeak;
  };

  void change(uintptr_t Address, const Block &Changed, format::EventKind Kind,
              uint8_t EventFlags, uint64_t Nanos);

  TraceFile &File;
  HashMap<format::SiteId> Sites;
  Newcomer Newcomers[format::MaxPools] = {};
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_LEDGER_H
