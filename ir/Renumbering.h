//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Carries facts from one program's ids over to another's.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_RENUMBERING_H
#define TENSORLIFE_IR_RENUMBERING_H

#include "support/Fields.h"
#include "support/Id.h"

namespace tensorlife {

/// Replaces each id of a \p T by its entry in a table.
template <typename T> struct Renumbering {
  void operator()(Id<T> &Old) {
    if (!Old)
      return;
    Old = New[Old.index()];
    LostAny |= !Old;
  }

  std::vector<Id<T>> New;
  bool LostAny = false; ///< An id has had no entry.
};

/// A visitor of fields that applies several renumberings, and leaves the rest
/// alone.
template <typename... Ts> struct Renumberings : Renumbering<Ts>... {
  using Renumbering<Ts>::operator()...;
  template <typename T> void operator()(T &) {}
  template <typename T> void list(T &) {}

  template <typename T> std::vector<Id<T>> &of() { return Renumbering<T>::New; }

  /// Renumbers \p Value. Returns whether each of its ids had an entry.
  template <typename T> bool apply(T &Value) {
    forEachField(*this, Value);
    return !(std::exchange(Renumbering<Ts>::LostAny, false) | ...);
  }
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_RENUMBERING_H
