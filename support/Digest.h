//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The hashes that name stored data and detect changes to it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_DIGEST_H
#define TENSORLIFE_SUPPORT_DIGEST_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>
#include <tuple>

namespace tensorlife {

struct Digest {
  uint64_t High = 0, Low = 0;

  static Digest of(llvm::StringRef Bytes);
  /// Equals \c of the file's content, but never holds all of it in memory.
  static std::optional<Digest> ofFile(llvm::StringRef Path);

  std::string hex() const;

  friend bool operator==(Digest A, Digest B) {
    return A.High == B.High && A.Low == B.Low;
  }
  friend bool operator!=(Digest A, Digest B) { return !(A == B); }
  friend bool operator<(Digest A, Digest B) {
    return std::tie(A.High, A.Low) < std::tie(B.High, B.Low);
  }
  template <typename IO> void map(IO &Fields) { Fields(High, Low); }
};

/// Differs between any two builds that could disagree about stored data.
llvm::StringRef buildIdentity();

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_DIGEST_H
