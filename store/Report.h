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

#ifndef TENSORLIFE_STORE_REPORT_H
#define TENSORLIFE_STORE_REPORT_H

#include <string>
#include <vector>

namespace tensorlife {

struct Position {
  std::string Path; ///< Empty if there is no place to show.
  unsigned Offset = 0;

  template <typename IO> void map(IO &Fields) { Fields(Path, Offset); }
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

struct Report {
  std::string Check;
  Remark Message;            ///< Its edits are the safe fix.
  std::vector<Remark> Notes; ///< Their edits are suggestions.
  std::vector<Position> Allocations;
  /// The function around the message, after its class's name. May be empty.
  std::string Function = {};

  template <typename IO> void map(IO &Fields) {
    Fields(Check, Message, Notes, Allocations, Function);
  }
};
using Reports = std::vector<Report>;

} // namespace tensorlife

#endif // TENSORLIFE_STORE_REPORT_H
