//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which overriders a virtual call reaches.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_DISPATCH_H
#define TENSORLIFE_ANALYSIS_CALLS_DISPATCH_H

#include "analysis/memory/Memory.h"

namespace tensorlife {

/// An expansion leads a virtual call into every overrider, so that a class
/// that nothing constructs is checked too. This tells them apart, by the
/// constructors that ran on the receiver.
class Dispatch {
public:
  enum class Reach : uint8_t {
    Never,   ///< The receiver is null, or of a class with another overrider.
    Unknown, ///< No constructor of the receiver is in sight.
    Reached  ///< For some receiver. So is the callee of any direct call.
  };

  Dispatch(const Expansion &Flow, const Memory &Mem);

  /// Whether the call that leads to \p F runs it.
  Reach reachOf(FrameId F) const;

  /// The frames that the call of \p F leads to, with \p F among them.
  llvm::SmallVector<FrameId> alternativesTo(FrameId F) const;

private:
  CellList receiversOf(FrameId F) const;
  bool hasMethod(CellId Object, FrameId Method) const;

  const Expansion &Flow;
  const Memory &Mem;
  /// Each object with its class, and with the bases of that.
  llvm::DenseSet<std::pair<CellId, ClassId>> Constructed;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_DISPATCH_H
