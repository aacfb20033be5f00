//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Adds sites up by source line.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Lines.h"

using namespace tensorlife;
using namespace tensorlife::trace;

std::vector<LineTotal>
trace::totalsByLine(const Trace &Run, Symbolizer &Symbols,
                    const std::function<uint64_t(format::SiteId)> &BytesOf) {
  std::vector<std::pair<uint64_t, format::SiteId>> Sizes;
  for (format::SiteId Site = 0; Site < Run.Sites.size(); ++Site)
    if (uint64_t Bytes = BytesOf(Site))
      Sizes.emplace_back(Bytes, Site);
  sortBy(Sizes, [](const auto &Each) { return ~Each.first; });

  std::vector<LineTotal> Lines;
  std::map<std::pair<unsigned, std::string>, size_t> Indices;
  for (auto [Bytes, Id] : Sizes) {
    const format::Site &Site = Run.Sites[Id];
    auto [Entry, IsNew] = Indices.try_emplace(
        {Site.Pool, Symbols.line(Site.Stack).location()}, Lines.size());
    if (IsNew)
      Lines.push_back({Site.Pool, {}, Site.Stack, 0});
    Lines[Entry->second].Sites.push_back(Id);
    Lines[Entry->second].Bytes += Bytes;
  }
  sortBy(Lines, [](const LineTotal &Line) { return ~Line.Bytes; });
  return Lines;
}

std::vector<LineTotal> trace::linesAtPeak(const Trace &Run, Symbolizer &Symbols,
                                          unsigned Pool) {
  return totalsByLine(Run, Symbols, [&](format::SiteId Site) {
    return Run.Sites[Site].Pool == Pool ? Run.bytesAtPeak(Site) : 0;
  });
}

std::string trace::describeFrame(const SourceFrame &Frame) {
  return Frame.location() +
         (Frame.Function.empty() ? "" : " in " + printable(Frame.Function));
}
