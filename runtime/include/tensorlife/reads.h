//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The shim sees by itself which blocks libtorch's operators use. This header
/// remains for the programs that include it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_READS_H
#define TENSORLIFE_READS_H

#include "tensorlife/marks.h"

#endif // TENSORLIFE_READS_H
