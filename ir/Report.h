//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Findings and compile errors, free of the program that they came from.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_REPORT_H
#define TENSORLIFE_IR_REPORT_H

#include "ir/NotAnalysed.h"
#include "ir/Remedy.h"
#include "ir/Weight.h"
#include <string>
#include <vector>

namespace tensorlife {

struct Position {
  std::string Path; ///< Empty if there is no place to show.
  unsigned Offset = 0;

  template <typename IO> void map(IO &Fields) { Fields(Path, Offset); }
};

struct Span {
  Position Begin;
  unsigned End = 0;

  template <typename IO> void map(IO &Fields) { Fields(Begin, End); }
};

struct TextEdit {
  Position At;
  unsigned Length = 0;
  std::string Text;

  template <typename IO> void map(IO &Fields) { Fields(At, Length, Text); }
};

struct Remark {
  Position At;
  std::string Text;
  std::vector<TextEdit> Edits;

  template <typename IO> void map(IO &Fields) { Fields(At, Text, Edits); }
};

/// How bad a finding is, in terms that outlast its wording and its place.
struct Gravity {
  unsigned Severity = 0; ///< The rank of its form among its check's.
  unsigned Sites = 0;    ///< How many stores and exits have a part in it.

  friend bool operator<(Gravity A, Gravity B) {
    return std::pair(A.Severity, A.Sites) < std::pair(B.Severity, B.Sites);
  }
  template <typename IO> void map(IO &Fields) { Fields(Severity, Sites); }
};

struct Report {
  std::string Check;
  Remark Message;            ///< Its edits are the safe fix.
  std::vector<Remark> Notes; ///< Their edits are suggestions.
  std::vector<Position> Allocations;
  /// The function around the message, after its class's name. May be empty.
  std::string Function = {};
  Gravity Rank = {};
  Weight Weighs = Weight::Large;
  uint64_t Bytes = 0; ///< Of one allocation, if constants show that.
  /// Names the safe fix, as in "Detach the stored copy".
  std::string FixTitle = {};
  Gap StandsFor = Gap::None;

  Remedy Cure = Remedy::None;
  /// Unless this is empty, only allocations on behalf of these lines count.
  std::vector<Span> Within = {};
  /// For a release: the lines that run next.
  std::vector<Span> Work = {};
  /// Those of Allocations whose result stays stored after the repair.
  std::vector<Position> Survivors = {};

  /// Code that was not analysed may hide a finding of any weight.
  bool isLighterThan(Weight Least) const {
    return StandsFor == Gap::None && Weighs < Least;
  }

  template <typename IO> void map(IO &Fields) {
    Fields(Check, Message, Notes, Allocations, Function, Rank, Weighs, Bytes,
           FixTitle, StandsFor, Cure, Within, Work, Survivors);
  }
};
using Reports = std::vector<Report>;

} // namespace tensorlife

#endif // TENSORLIFE_IR_REPORT_H
