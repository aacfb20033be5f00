//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The part of a finding's weight that is the same for every check.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_WEIGHING_H
#define TENSORLIFE_CHECKS_WEIGHING_H

#include "checks/Finding.h"
#include "ir/Program.h"

namespace tensorlife {

/// Makes the findings in tests minor, and notes the sizes that constants show.
void weighTogether(const Program &P, Findings &Found);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_WEIGHING_H
