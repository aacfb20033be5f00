//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A source file with the headers that a user may have added.
///
//===----------------------------------------------------------------------===//

#include "tensorlife/reads.h"
#include "tensorlife/scopes.h"
