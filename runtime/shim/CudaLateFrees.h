//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Excuses the blocks that a static CUDA runtime shuts down too early to free.
///
/// The runtime ends before the globals that were made before its first use. It
/// refuses the frees in their destructors, and the driver never hears of them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CUDALATEFREES_H
#define TENSORLIFE_RUNTIME_SHIM_CUDALATEFREES_H

namespace tensorlife::shim::cuda {

/// \p Code is that of a runtime that has just allocated. The blocks that the
/// globals of its binary point to when it shuts down will count as kept.
void excuseLateFrees(void *Code);

} // namespace tensorlife::shim::cuda

#endif // TENSORLIFE_RUNTIME_SHIM_CUDALATEFREES_H
