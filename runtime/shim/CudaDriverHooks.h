//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sees a statically linked CUDA runtime through its calls of the driver.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CUDADRIVERHOOKS_H
#define TENSORLIFE_RUNTIME_SHIM_CUDADRIVERHOOKS_H

namespace tensorlife::shim {

/// Takes libcuda's cuGetProcAddress, from which the runtime gets every other
/// function, and returns one that hands out hooks.
void *hookProcAddress(void *Real);

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CUDADRIVERHOOKS_H
