//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Knows a finding again after the code around it has changed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_IDENTITY_H
#define TENSORLIFE_REPORT_IDENTITY_H

#include "ir/Report.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include <optional>

namespace tensorlife {

/// Holds no line number, and none of the message, whose wording may change.
/// Baselines store this, so a change to how it is made needs a new version.
struct Identity {
  std::string Check;
  std::string Path; ///< A real path.
  std::string Function;
  /// The statement's tokens, without layout, comments and string literals.
  std::string Code;
  /// The statement before it. It only tells copies apart, and may be missing.
  std::string Preceding;
  /// How many statements of the file have this code and a part in the
  /// finding. A line that is pasted twice has one cause, and one finding.
  unsigned Copies = 1;
  /// Early baselines do not have it.
  std::optional<Gravity> Rank = std::nullopt;
};

/// Splits each file into statements once, however many findings it has.
class Identifier {
public:
  explicit Identifier(SourceTexts &Texts) : Texts(Texts) {}

  Identity identify(const Report &Finding);

private:
  struct Statement {
    std::string Code;
    unsigned End; ///< Where the next one starts.
  };

  llvm::ArrayRef<Statement> statementsOf(llvm::StringRef Path);

  SourceTexts &Texts;
  llvm::StringMap<std::vector<Statement>> Files;
};

/// Returns a hash of \p Id that is the same wherever \p Root is. \p Copy counts
/// the findings with the same identity before this one.
std::string fingerprint(const Identity &Id, llvm::StringRef Root,
                        unsigned Copy);

struct Matches {
  llvm::BitVector Known; ///< Every copy has a partner that was as bad.
  llvm::BitVector Worse; ///< A copy has one that was not.
};

/// Pairs each copy in \p Known with at most one in \p Found, and takes it out
/// of \p Known. The result has a bit for each of \p Found.
///
/// A finding is followed to another file, or to another function of its file,
/// only once its own file or function is gone.
Matches takeMatches(std::vector<Identity> &Known,
                    llvm::ArrayRef<Identity> Found, SourceTexts &Texts);

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_IDENTITY_H
