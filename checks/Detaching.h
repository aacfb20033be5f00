//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the expression at which a stored tensor can be detached.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_DETACHING_H
#define TENSORLIFE_CHECKS_DETACHING_H

#include "analysis/Contexts.h"
#include "checks/Finding.h"
#include <set>

namespace tensorlife {

/// An edit changes every context that runs it, so this looks at all of them.
class Detaching {
public:
  struct Repair {
    Location At;
    Edits Changes;
    Proof Safety;
  };

  explicit Detaching(const Contexts &All);

  /// The last copy on the way to \p Kept that no context differentiates. It is
  /// \p Kept itself, unless that store is in a helper that others need.
  ValueId blame(const Context &Ctx, ValueId Kept) const;

  /// How to detach the copy \p Kept, which ends up in \p Holder.
  Repair repair(const Context &Ctx, ValueId Kept, CellId Holder) const;

private:
  using Key = std::pair<Location, Selector>;
  static Key keyOf(const Context &Ctx, ValueId Copy);

  Repair repairAt(const Context &Ctx, ValueId Copy, CellId Holder) const;
  Repair repairUpstream(const Context &Ctx, ValueId Copy, CellId Holder,
                        ValueSet &Seen) const;

  const Contexts &All;
  std::set<Key> Needed;
  /// Those of them that more than a supposed caller needs.
  std::set<Key> Unblamable;
  std::set<Key> Essential; ///< Those of them that do more than escape.
  /// Fields that are differentiated on an object that could be any object.
  llvm::DenseSet<Selector> NeededFields;
};

/// The expression that the copy \p V reads, if it is one that has a site.
const Site *siteOf(const Context &Ctx, ValueId V);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_DETACHING_H
