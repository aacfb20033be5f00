//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The one source file that a user adds to find idle memory.
///
//===----------------------------------------------------------------------===//

#include "tensorlife/reads.h"
#include "tensorlife/scopes.h"
