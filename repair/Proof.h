//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether an edit has been shown to keep a program's results.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_PROOF_H
#define TENSORLIFE_REPAIR_PROOF_H

#include "analysis/calls/Expansion.h"

namespace tensorlife {

/// Collects the outcomes of an edit's conditions, and keeps the first of the
/// worst.
class Proof {
public:
  enum Outcome : uint8_t {
    Holds,
    Open,   ///< A condition was not shown, so the edit is a suggestion.
    Refuted ///< The program needs what the edit would take: no finding.
  };

  Outcome outcome() const { return Worst; }
  bool holds() const { return Worst == Holds; }
  bool isRefuted() const { return Worst == Refuted; }

  /// The condition that failed, in words, and the code that made it fail.
  llvm::StringRef reason() const { return Reason; }
  Location cause() const { return Cause; }
  /// What is not followed there, if that is why.
  const Doubt *unknownCode() const { return Unknown; }

  /// \p Why must outlive this proof.
  void doubt(llvm::StringRef Why, Location At = {}) { fail(Open, Why, At); }
  void refute(llvm::StringRef Why, Location At = {}) { fail(Refuted, Why, At); }

  /// For a doubt that the step \p S of \p Flow raises.
  void doubt(llvm::StringRef Why, const Expansion &Flow, StepId S) {
    // A driver's facts do not outlive their context, and have no place.
    const Location At = Flow.instruction(S).At;
    const Doubt *Code = At ? Flow.doubtAt(S) : nullptr;
    fail(Open, Why, At,
         Code && Code->Kind != Doubt::Untracked ? Code : nullptr);
  }

  void add(const Proof &Other) {
    fail(Other.Worst, Other.Reason, Other.Cause, Other.Unknown);
  }

  /// For the same edit in another caller's run, which can't take away the
  /// finding.
  void addAsDoubt(const Proof &Other) {
    if (!Other.holds())
      fail(Open, Other.Reason, Other.Cause, Other.Unknown);
  }

private:
  void fail(Outcome How, llvm::StringRef Why, Location At,
            const Doubt *Code = nullptr) {
    if (How > Worst)
      std::tie(Worst, Reason, Cause, Unknown) = std::tie(How, Why, At, Code);
  }

  Outcome Worst = Holds;
  llvm::StringRef Reason;
  Location Cause;
  const Doubt *Unknown = nullptr;
};

} // namespace tensorlife

#endif // TENSORLIFE_REPAIR_PROOF_H
