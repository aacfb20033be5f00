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

#ifndef TENSORLIFE_PROJECT_UNKNOWNNAMES_H
#define TENSORLIFE_PROJECT_UNKNOWNNAMES_H

#include "project/Project.h"

namespace tensorlife {

/// Returns a warning for each name that an option lists, and that no file of
/// \p Projects declares. Their files have their units.
std::vector<std::string> findUnknownNames(llvm::ArrayRef<Project> Projects);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_UNKNOWNNAMES_H
