//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a block in a member that nothing frees when its object dies.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_ORPHANS_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_ORPHANS_H

#include "analysis/Silence.h"
#include "analysis/lifetimes/Ownership.h"

namespace tensorlife {

struct Orphan {
  CellId Holder;
  /// A function that frees other members of the object, if there is one.
  FunctionId Teardown;
  /// Where the object goes to a deletion that skips its class's destructor.
  StepId Slicing;
  bool IsReplaced = false; ///< A method frees it, but only for its successor.
};

/// Judges \p Block by the code of the class that holds it, so the object need
/// not die in this context. If a member holds it and is no orphan, \p WhyNot
/// may say what excuses that.
std::optional<Orphan> findOrphan(const Context &Ctx, ValueId Block,
                                 const Ownership &Owners,
                                 const MemberFates &Members, Objection &WhyNot);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_ORPHANS_H
