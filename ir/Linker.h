//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Joins the facts of translation units.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_LINKER_H
#define TENSORLIFE_IR_LINKER_H

#include "ir/Program.h"

namespace tensorlife {

/// Joins \p Units into a program that can be analysed. Files are merged by
/// path, in the order in which they are first met. The units may belong to
/// several programs that use the same names.
///
/// \p IsWhole says that the project has no other file, so that what a header
/// declares has no callers but those in \p Units.
Program link(std::vector<Program> Units, bool IsWhole);

} // namespace tensorlife

#endif // TENSORLIFE_IR_LINKER_H
