//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stand-ins for the macros of missing headers.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_STANDINS_MACROS_H
#define TENSORLIFE_FRONTEND_CXX_STANDINS_MACROS_H

#include "frontend/cxx/standins/Words.h"

namespace tensorlife {

/// Returns what follows the name in a #define that would let Clang parse the
/// word at \p Index, if that stands where only a macro can.
std::optional<llvm::StringRef> standInMacro(const Words &Text, size_t Index);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_STANDINS_MACROS_H
