//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a finding's repair does to memory, in terms that a trace can replay.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_REMEDY_H
#define TENSORLIFE_IR_REMEDY_H

#include <cstdint>

namespace tensorlife {

enum class Remedy : uint8_t {
  None,
  /// Each activation goes as soon as the next one is made.
  Guard,
  /// A step's graph goes once the value that is kept has been made.
  Detach,
  /// An iteration's blocks go when the next iteration begins.
  DropEntry,
  /// The same, unless the blocks are on the host already.
  MoveToHost,
  /// A view's base goes once the view is taken.
  Clone,
  /// All blocks go before some later work.
  Release,
  /// The old block goes before the one that replaces it comes.
  FreeFirst,
  /// Each original goes as soon as its copy is made.
  FreeOriginal,
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_REMEDY_H
