//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes each distinct string, module, frame and stack to the trace once.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CATALOG_H
#define TENSORLIFE_RUNTIME_SHIM_CATALOG_H

#include "runtime/shim/CallStack.h"
#include "runtime/shim/TraceFile.h"

namespace tensorlife::shim {

/// Things are known by a 64-bit hash alone. Among a million stacks, two share
/// one with a chance of 1 in 18 million.
class Catalog {
public:
  constexpr explicit Catalog(TraceFile &File) : File(File) {}

  /// Each returns zero when the trace has no room left.
  format::StringId string(std::string_view Text);
  /// \p Parent is the backward call that an autograd thread works for.
  format::StackId stack(const CallStack &Frames, format::StackId Parent);

  void clear();

private:
  struct Table {
    HashMap<uint32_t> Ids;
    uint32_t Count = 0;
  };

  template <typename Writer>
  uint32_t intern(Table &Known, uint64_t Hash, Writer Write);
  format::ModuleId module(const LoadedModule &Loaded);
  format::FrameId nativeFrame(uintptr_t ReturnAddress);
  format::FrameId pythonFrame(const python::Frame &Frame);
  bool writeStack(const CallStack &Frames, format::StackId Parent);

  TraceFile &File;
  Table Strings, Modules, Frames, Stacks;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CATALOG_H
