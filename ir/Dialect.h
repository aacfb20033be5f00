//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a front end tells the analyses about its language as a whole.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_DIALECT_H
#define TENSORLIFE_IR_DIALECT_H

#include <cstdint>

namespace tensorlife {

/// What edits are spelled in. Only the Speller asks.
enum class Language : uint8_t { Cxx, Python };

struct Dialect {
  Language Spelling = Language::Cxx;

  /// No declaration says what a variable holds. One may hold values of any
  /// shapes, and what counts as a tensor or a model is partly presumed.
  bool IsUntyped = false;

  /// A closure keeps the variables alive that it refers to.
  bool KeepsCaptures = false;

  /// Most tensors are small temporaries whose sizes the code does not show, so
  /// a finding takes evidence of a size.
  bool HidesSizes = false;

  /// Any function may be imported, and most values reach a library in the end.
  /// So being handed out of sight is weak evidence of a need, and it is mostly
  /// the caller that holds a guard.
  bool IsOpenEnded = false;

  /// Contexts are many, and what lies far down in one is seldom known well
  /// enough to matter. They get less room, and are cut off as a rule.
  bool HasShallowContexts = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_DIALECT_H
