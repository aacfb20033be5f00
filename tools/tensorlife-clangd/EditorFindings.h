//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds what the editor shows for an open file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_CLANGD_EDITORFINDINGS_H
#define TENSORLIFE_TOOLS_TENSORLIFE_CLANGD_EDITORFINDINGS_H

#include "tools/tensorlife-tidy/TidyModule.h"

namespace tensorlife {

/// Checks the open file and its headers. All findings and edits are in the open
/// file.
UnitAnalyser analyseForEditor;

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_CLANGD_EDITORFINDINGS_H
