//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the results as a GitLab Code Quality report.
///
//===----------------------------------------------------------------------===//

#include "report/Formats.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tensorlife;

void tensorlife::writeGitLab(const Results &All, SourceTexts &Texts,
                             raw_ostream &OS) {
  json::Array Issues;
  auto Add = [&](StringRef Check, StringRef Severity, StringRef Text,
                 StringRef Path, unsigned Line, std::string Fingerprint) {
    // GitLab requires a place.
    const StringRef Shown = Path.empty() ? "." : pathInProject(All.Root, Path);
    Issues.push_back(json::Object{
        {"check_name", Check},
        {"severity", Severity},
        {"description", toUTF8(Text)},
        {"fingerprint", std::move(Fingerprint)},
        {"location",
         json::Object{
             {"path", toUTF8(Shown)},
             {"lines", json::Object{{"begin", std::max(Line, 1U)}}}}}});
  };
  // GitLab shows only one of the issues that share a fingerprint.
  StringMap<unsigned> Copies;
  auto AddOther = [&](StringRef Check, StringRef Severity,
                      const std::string &Text, const std::string &Path,
                      unsigned Line) {
    const Identity Id{Check.str(), Path, {}, Text, {}};
    Add(Check, Severity, Text, Path, Line,
        fingerprint(Id, All.Root, Copies[Text]++));
  };

  for (const Problem &P : All.Problems)
    AddOther(P.title(), P.IsError ? "blocker" : "minor", P.Text, P.Path,
             P.Offset ? Texts.locate(P.Path, *P.Offset).Line : 0);
  for (const Result &R : All.Findings) {
    const Remark &Message = R.Detail.Message;
    Add(R.Detail.Check, R.level("minor", "major", "critical"),
        Message.Text + (R.Cost ? "; " + describe(*R.Cost) : ""),
        Message.At.Path, Texts.locate(Message.At.Path, Message.At.Offset).Line,
        R.Fingerprint);
  }
  if (All.Unexplained)
    for (const UnexplainedGrowth &G : *All.Unexplained)
      AddOther("tensorlife-growth", "info", describe(G), G.File, G.Line);
  OS << formatv("{0:2}\n", json::Value(std::move(Issues)));
}
