//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Positions in source files, and edits to them, without Clang.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_SOURCE_H
#define TENSORLIFE_IR_SOURCE_H

#include "support/Id.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <tuple>

namespace tensorlife {

struct SourceFile {
  std::string Path;
  llvm::StringRef Text;
};
using FileId = Id<SourceFile>;

struct Location {
  FileId File;
  unsigned Offset = 0;

  explicit operator bool() const { return bool(File); }
  friend bool operator==(Location A, Location B) {
    return A.File == B.File && A.Offset == B.Offset;
  }
  friend bool operator!=(Location A, Location B) { return !(A == B); }
  friend bool operator<(Location A, Location B) {
    return std::tie(A.File, A.Offset) < std::tie(B.File, B.Offset);
  }
};

/// A half-open range within one file.
struct Range {
  Location Begin;
  unsigned End = 0;

  Location end() const { return {Begin.File, End}; }
  unsigned size() const { return End - Begin.Offset; }
  bool contains(Location L) const {
    return L.File == Begin.File && Begin.Offset <= L.Offset && L.Offset < End;
  }
};

struct Edit {
  Location At;
  unsigned Length = 0;
  std::string Text;

  friend bool operator==(const Edit &A, const Edit &B) {
    return A.At == B.At && A.Length == B.Length && A.Text == B.Text;
  }
};

using Edits = std::vector<Edit>;

/// Text that another build would compile: an inactive #if branch, or the
/// arguments of an assert() or of a macro that drops them.
struct UnseenCode {
  Location At;
  unsigned End = 0;
  std::vector<std::string> Identifiers; ///< Sorted.
  /// Set by the linker: the identifiers that are no variable of the function
  /// around it, and whether one names a function that touches tensors.
  std::vector<std::string> Nonlocals = {};
  bool CallsTensorCode = false;

  bool names(llvm::StringRef Name) const {
    return llvm::binary_search(Identifiers, Name);
  }
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_SOURCE_H
