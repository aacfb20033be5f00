//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells whether a new block takes an old one's place without needing it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_REPLACEMENT_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_REPLACEMENT_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

/// \p Free is where the old block went, soon after the new one came. That has
/// to be the statement that allocated, or at most \p Slack lines below it.
bool isReplacement(const Trace &Run, Symbolizer &Symbols, format::SiteId Old,
                   format::SiteId New, format::StackId Free, unsigned Slack);

/// Whether a stack's operator is one of \p Names, or an overload of one.
bool callsOperator(Symbolizer &Symbols, format::StackId Stack,
                   std::initializer_list<std::string_view> Names);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_REPLACEMENT_H
