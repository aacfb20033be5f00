//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The ways to write a report.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FORMATS_FORMATS_H
#define TENSORLIFE_TOOLS_TRACE_FORMATS_FORMATS_H

#include "tools/trace/findings/Report.h"
#include <iosfwd>

namespace tensorlife::trace {

/// Rises only when a field of the JSON report goes or changes its meaning.
constexpr unsigned JsonVersion = 1;

void writeText(const Report &Whole, std::ostream &Out);
/// One page that needs no other file.
void writeHtml(const Report &Whole, std::ostream &Out);
void writeJson(const Report &Whole, std::ostream &Out);
/// The pickle that torch.cuda.memory._dump_snapshot writes.
void writeSnapshot(const Report &Whole, std::ostream &Out);
/// The Trace Event Format, which Perfetto reads.
void writePerfetto(const Report &Whole, std::ostream &Out);

/// Each tells its writer's work by the first bytes of a file.
bool startsLikeHtml(std::string_view Start);
bool startsLikeJson(std::string_view Start);
bool startsLikeSnapshot(std::string_view Start);
bool startsLikePerfetto(std::string_view Start);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FORMATS_FORMATS_H
