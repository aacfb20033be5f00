//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Switches the watch on libtorch's operators on and off.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_OPERATORHOOKS_H
#define TENSORLIFE_RUNTIME_SHIM_OPERATORHOOKS_H

namespace tensorlife::shim {

/// Whether the process has libtorch's operators, and not its allocator alone.
bool hasOperators();
/// Whether that libtorch has all the functions that watching them takes.
bool canWatchOperators();

/// It calls libtorch, so it must not be called within a Session.
void watchOperators(bool On);
bool areOperatorsWatched();

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_OPERATORHOOKS_H
