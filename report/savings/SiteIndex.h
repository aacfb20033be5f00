//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Leads from the lines that a finding names to a trace's sites.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_SAVINGS_SITEINDEX_H
#define TENSORLIFE_REPORT_SAVINGS_SITEINDEX_H

#include "report/savings/Repairs.h"
#include "tools/trace/Symbolizer.h"
#include "llvm/Support/SourceMgr.h"

namespace tensorlife::savings {

class SiteIndex {
public:
  SiteIndex(const trace::Trace &Run, trace::Symbolizer &Symbols);

  Claim claimOf(const Report &Finding);
  FindingLine lineOf(const Report &Finding);

  /// Why the lines asked for so far may be the wrong ones.
  const std::set<std::string> &warnings() const { return Warnings; }

private:
  using SitesByLine = std::multimap<unsigned, SiteId>;

  /// A file of the checked project, and the same file as the run knew it.
  struct Source {
    llvm::SourceMgr Text;
    const SitesByLine *Traced = nullptr;
  };

  Source &sourceAt(const std::string &Path);
  const SitesByLine *findTraced(llvm::StringRef Path, llvm::StringRef Text);
  Span spanOf(const Position &At);
  /// The sites that have a frame on the lines of any of \p Spans.
  Sites sitesIn(llvm::ArrayRef<Span> Spans);

  const trace::Trace &Run;
  std::map<std::string, SitesByLine> TracedFiles;
  std::map<std::string, Source> Sources;
  std::set<std::string> Warnings;
};

} // namespace tensorlife::savings

#endif // TENSORLIFE_REPORT_SAVINGS_SITEINDEX_H
