//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the entries of the options that have no effect.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_UNKNOWNNAMES_H
#define TENSORLIFE_TOOLS_TENSORLIFE_UNKNOWNNAMES_H

#include "tools/tensorlife/Project.h"

namespace tensorlife {

/// Returns a warning for each name that an option lists, and that no file of
/// \p Projects declares. Their files have their units.
std::vector<std::string> findUnknownNames(llvm::ArrayRef<Project> Projects);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_UNKNOWNNAMES_H
