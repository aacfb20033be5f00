//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Notes when each block is last used, within a window of the run.
///
/// The first window opens with the run, and lasts until its part of the trace
/// is full. A later one takes its place whenever a peak has risen well beyond
/// what was watched, so a steady run pays nothing more.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_USELOG_H
#define TENSORLIFE_RUNTIME_SHIM_USELOG_H

#include "runtime/shim/Block.h"
#include "runtime/shim/ThreadState.h"
#include "runtime/shim/TraceFile.h"

namespace tensorlife::shim {

class UseLog {
public:
  constexpr UseLog(TraceFile &File, HashMap<Block> &Live)
      : File(File), Live(Live) {}

  bool isOpen() const { return Open; }
  /// Whether a window should open, now that a pool has these live bytes.
  bool isDue(uint8_t Pool, uint64_t LiveBytes) const;
  /// Gives each live block a life.
  void open();
  void close();

  /// \p Module is the address of the Python module that is running, or zero.
  void add(Block &New, uintptr_t Module);
  /// Whether the block has outlived its last use, so that its free needs a
  /// stack.
  bool isStale(const Block &Held);
  void end(const Block &Old, format::StackId FreeStack);
  void moveSite(const Block &Moved);

  /// Returns whether this is the thread's outermost operator.
  bool beginOperator(const void *Call);
  /// The running operator has a view of so many elements as an argument.
  void use(Block &Used, uint64_t Elements, bool IsOutermost);
  /// Whether endOperator() has to be given a stack.
  bool operatorNeedsStack() const;
  void endOperator(format::StackId Stack);
  /// A use that is no operator's, such as a copy by the CUDA runtime.
  void useNow(Block &Used);
  /// Code has just run that may have read any block.
  void markBlind();
  /// A raw pointer was taken. Operators do that to their own arguments.
  void expose(const Block &Held);
  void flag(const Block &Held, format::LifeFlags Flag);
  bool has(const Block &Held, format::LifeFlags Flag);

  void save(Block &Held);
  void unpack(Block &Held, bool KeepsGraph);
  /// The block is the result of a new autograd node. Returns false if it is
  /// only the base of such a result.
  bool addHistory(Block &Result);
  void endBackward() { ++Backwards; }

  void setModule(const Block &Held, uintptr_t Module);
  /// Zero if no life has named the module.
  uint32_t numberOfModule(uintptr_t Module);

  void clear();

private:
  format::Tick now() const { return File.header().Watched.LifeCount; }
  format::Life *lifeOf(const Block &Held);
  bool isInOperator() const;
  void append(Block &New, uint16_t Flags);
  void link(format::Tick Number);

  TraceFile &File;
  HashMap<Block> &Live;
  bool Open = false;
  /// Counts the windows of all traces, since another thread's operator may
  /// outlast one.
  uint32_t Openings = 0;
  /// What is left of the window.
  uint64_t LivesLeft = 0, CallsLeft = 0;
  uint32_t Backwards = 0;
  /// Chains the lives that each running operator uses.
  format::Tick *NextUsed = nullptr;
  /// Each pool's peak when the last window closed.
  uint64_t WatchedPeaks[format::MaxPools] = {};
  HashMap<uint32_t> Modules;
  uint32_t ModuleCount = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_USELOG_H
