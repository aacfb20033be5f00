//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the page's script is given.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_PAGE_PAGEDATA_H
#define TENSORLIFE_TOOLS_TRACE_PAGE_PAGEDATA_H

#include "tools/trace/findings/Report.h"

namespace tensorlife::trace {

/// As JSON. It is no interface: main.js is its only reader.
std::string pageDataOf(const Report &Whole);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_PAGE_PAGEDATA_H
