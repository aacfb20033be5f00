//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells users what the engine knows, and why it is silent.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_EXPLANATION_H
#define TENSORLIFE_CHECKS_EXPLANATION_H

#include "checks/Checks.h"

namespace tensorlife {

class SourceTexts;

/// Prints the values on \p Line and, for each check, its finding there or the
/// fact that keeps it silent.
void explainLine(const Program &P, Range Line, SourceTexts &Texts,
                 unsigned Jobs, llvm::raw_ostream &OS);

/// Unknown code, and the number of places at which it keeps a check silent.
struct Silencer {
  std::string Code;
  unsigned Places = 0;
};

/// Those that silence the most come first.
std::vector<Silencer> rankSilencers(const Program &P, unsigned Jobs);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_EXPLANATION_H
