//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The traced program may have been built in another folder, or on another
/// machine, so files are matched by the ends of their paths.
///
//===----------------------------------------------------------------------===//

#include "report/savings/SiteIndex.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tensorlife::savings {

SiteIndex::SiteIndex(const trace::Trace &Run, trace::Symbolizer &Symbols)
    : Run(Run) {
  for (const auto &[Id, Site] : enumerate(Run.Sites))
    for (const trace::SourceFrame *Frame : Symbols.frames(Site.Stack))
      if (Frame->IsUser && !Frame->File.empty())
        TracedFiles[Frame->File].emplace(Frame->Line, Id);
}

/// How many components the two paths share at their ends.
static size_t commonEnd(StringRef A, StringRef B) {
  size_t Count = 0;
  for (auto I = sys::path::rbegin(A), J = sys::path::rbegin(B);
       I != sys::path::rend(A) && J != sys::path::rend(B) && *I == *J; ++I, ++J)
    ++Count;
  return Count;
}

static bool changedAfter(StringRef Path, uint64_t UnixNanos) {
  sys::fs::file_status Status;
  return !sys::fs::status(Path, Status) &&
         Status.getLastModificationTime().time_since_epoch() >
             std::chrono::nanoseconds(UnixNanos);
}

const SiteIndex::SitesByLine *SiteIndex::findTraced(StringRef Path,
                                                    StringRef Text) {
  const SitesByLine *Best = nullptr;
  size_t Longest = 0;
  for (const auto &[File, Lines] : TracedFiles) {
    if (sys::fs::equivalent(File, Path)) {
      if (changedAfter(Path, Run.Id.StartUnixNanos))
        Warnings.insert("'" + trace::printable(Path) +
                        "' is newer than the traced run, so its lines may "
                        "have moved; build and trace the program again");
      return &Lines;
    }
    const size_t Length = commonEnd(File, Path);
    if (Length <= Longest)
      continue;
    // A file of the same name that is here and differs is another file.
    if (sys::fs::is_regular_file(File))
      if (const auto Other = MemoryBuffer::getFile(File);
          Other && (*Other)->getBuffer() != Text)
        continue;
    Best = &Lines;
    Longest = Length;
  }
  return Best;
}

SiteIndex::Source &SiteIndex::sourceAt(const std::string &Path) {
  const auto [Entry, IsNew] = Sources.try_emplace(Path);
  Source &File = Entry->second;
  if (IsNew) {
    if (auto Text = MemoryBuffer::getFile(Path)) {
      File.Traced = findTraced(Path, (*Text)->getBuffer());
      File.Text.AddNewSourceBuffer(std::move(*Text), SMLoc());
    }
  }
  return File;
}

static StringRef textOf(const SourceMgr &File) {
  return File.getMemoryBuffer(File.getMainFileID())->getBuffer();
}

static unsigned lineAt(const SourceMgr &File, unsigned Offset) {
  return File.FindLineNumber(
      SMLoc::getFromPointer(textOf(File).substr(Offset).begin()));
}

FindingLine SiteIndex::lineOf(const Report &Finding) {
  const Position &At = Finding.Message.At;
  const SourceMgr &Text = sourceAt(At.Path).Text;
  return {At.Path, Text.getNumBuffers() ? lineAt(Text, At.Offset) : 0};
}

Sites SiteIndex::sitesIn(ArrayRef<Span> Spans) {
  std::set<SiteId> Found;
  for (const Span &Each : Spans) {
    const Source &File = sourceAt(Each.Begin.Path);
    if (!File.Traced)
      continue;
    const unsigned Last = lineAt(File.Text, Each.End);
    for (auto At =
             File.Traced->lower_bound(lineAt(File.Text, Each.Begin.Offset));
         At != File.Traced->end() && At->first <= Last; ++At)
      Found.insert(At->second);
  }
  return {Found.begin(), Found.end()};
}

/// GCC gives a call the line where its arguments end, and Clang that of its
/// name. So this reaches from there to the end of the statement.
Span SiteIndex::spanOf(const Position &At) {
  const Source &File = sourceAt(At.Path);
  const StringRef Text = File.Traced ? textOf(File.Text) : StringRef();
  unsigned End = At.Offset;
  for (int Depth = 0;
       End < Text.size() && Text[End] != ';' && (Depth > 0 || Text[End] != '{');
       ++End)
    Depth += (Text[End] == '(') - (Text[End] == ')');
  return {At, End};
}

Claim SiteIndex::claimOf(const Report &Finding) {
  Claim Result;
  Result.Cure = Finding.Cure;
  std::vector<Span> Allocations;
  Allocations.reserve(Finding.Allocations.size());
  for (const Position &At : Finding.Allocations)
    Allocations.push_back(spanOf(At));
  Result.Allocations = sitesIn(Allocations);
  // A model's lines serve many callers. So does a line that calls backward().
  const Sites Within = sitesIn(Finding.Within);
  erase_if(Result.Allocations, [&](SiteId Site) {
    return (Run.Sites[Site].Flags & (format::Kept | format::MadeInBackward)) ||
           (!Finding.Within.empty() && !binary_search(Within, Site));
  });
  for (const Position &Line : Finding.Survivors)
    Result.Survivors.push_back(sitesIn(spanOf(Line)));
  std::vector<Span> Work = Finding.Work;
  for (Span &Lines : Work)
    Lines.End = spanOf({Lines.Begin.Path, Lines.End}).End;
  Result.Work = sitesIn(Work);
  return Result;
}

} // namespace tensorlife::savings
