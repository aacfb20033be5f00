//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the text and the page both say.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FORMATS_WORDING_H
#define TENSORLIFE_TOOLS_TRACE_FORMATS_WORDING_H

#include "tools/trace/findings/Report.h"

namespace tensorlife::trace {

/// The lines below a finding's message: its notes, callers and processes.
std::vector<std::string> detailsOf(const FindingGroup &Group,
                                   const Report &Whole);

/// The answer that a report leads with: for each device, the highest peak of
/// any process, its floor and its parts. All but each first line are details.
std::vector<std::vector<std::string>> headlines(const Report &Whole);

/// A heading and a row for each process and device, which sets ranks side by
/// side. Forked workers without findings share a row.
std::vector<std::vector<std::string>> processTable(const Report &Whole);

/// What Python's collector cost each process that it ran in.
std::vector<std::string> collectorNotes(const Report &Whole);

/// Whether the process is too dull for a row or a chart of its own.
bool isQuietWorker(const Process &Each, const Report &Whole);

std::string nameOf(StepKind Kind);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FORMATS_WORDING_H
