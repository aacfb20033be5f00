//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Why a check does not report some code.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_SILENCE_H
#define TENSORLIFE_ANALYSIS_SILENCE_H

#include "analysis/Context.h"

namespace tensorlife {

/// A fact that rules out a finding. A default-constructed one is none.
struct Objection {
  /// In the order in which a check meets them.
  enum KindType : uint8_t {
    None,
    Unshown, ///< Nothing shows that memory is held.
    Needed   ///< It is, but the program may need it.
  };
  KindType Kind = None;
  llvm::StringRef Fact; ///< A predicate, such as "is read again".
  StepId Cause = {};

  static Objection unshown(llvm::StringRef Fact, StepId Cause = {}) {
    return {Unshown, Fact, Cause};
  }
  static Objection needed(llvm::StringRef Fact, StepId Cause = {}) {
    return {Needed, Fact, Cause};
  }
  explicit operator bool() const { return Kind != None; }
};

/// A step that a check has looked at and let pass.
struct Silence {
  const Context *Ctx;
  StepId At;
  CellId Holder; ///< The subject of the objection, if it has a name.
  Objection Why;
  /// For an edit that would break the program: how, and where.
  llvm::StringRef Harm = {};
  Location HarmAt = {};
};

/// Collects the silences that someone has asked about.
class Silences {
public:
  using Filter = llvm::function_ref<bool(const Context &, StepId)>;

  explicit Silences(Filter IsWanted = nullptr) : IsWanted(IsWanted) {}

  /// Lets a check skip the search for an objection that nobody would read.
  bool wants(const Context &Ctx, StepId S) const {
    return IsWanted && S && IsWanted(Ctx, S);
  }

  /// Returns whether \p Why is an objection.
  bool add(const Context &Ctx, StepId S, CellId Holder, Objection Why) {
    if (Why && wants(Ctx, S))
      All.push_back({&Ctx, S, Holder, Why});
    return bool(Why);
  }

  /// Returns whether \p Safety, the proof of a repair, is refuted.
  template <typename Proof>
  bool addIfRefuted(const Context &Ctx, StepId S, CellId Holder,
                    const Proof &Safety) {
    if (Safety.isRefuted() && wants(Ctx, S))
      All.push_back({&Ctx, S, Holder, Objection::needed("is needed as it is"),
                     Safety.reason(), Safety.cause()});
    return Safety.isRefuted();
  }

  llvm::ArrayRef<Silence> all() const { return All; }

private:
  Filter IsWanted;
  std::vector<Silence> All;
};

/// Why \p V is not known to carry a graph.
Objection whyNoGraph(const Context &Ctx, ValueId V);

/// Why \p Held are not known to keep much memory on a device.
Objection whyNotHeavy(const Context &Ctx, llvm::ArrayRef<ValueId> Held);

/// That unknown code or another thread can reach \p C, if one can.
Objection whyEscaped(const Context &Ctx, CellId C);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_SILENCE_H
