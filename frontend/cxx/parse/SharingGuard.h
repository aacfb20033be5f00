//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the reasons why a file must not use shared headers.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_SHARINGGUARD_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_SHARINGGUARD_H

#include "frontend/cxx/parse/HeaderLayer.h"

namespace clang {
class Preprocessor;
} // namespace clang

namespace tensorlife {

struct OwnOptions;

// Shared headers come before a file's first line, in an order of their own, and
// without the file's own options. That is sound only if nothing can tell.

/// Says why \p Own would have changed \p Layers, if so. Adds the paths that it
/// looked at to \p Probed.
std::string objectToOptions(const OwnOptions &Own, LayerStack Layers,
                            Inputs &Probed);

/// Sets \p Objection if the code that \p PP reads would have changed \p Layers,
/// or is changed by their coming first.
void guardSharing(clang::Preprocessor &PP, LayerStack Layers,
                  std::string &Objection);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_SHARINGGUARD_H
