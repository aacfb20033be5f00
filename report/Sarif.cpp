//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the results as a SARIF 2.1.0 log. Section numbers are those of the
/// OASIS standard.
///
//===----------------------------------------------------------------------===//

#include "report/CheckPages.h"
#include "report/Formats.h"
#include "report/LineHashes.h"
#include "support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"
#include <map>

using namespace llvm;
using namespace tensorlife;
using json::Array;
using json::Object;

static constexpr StringLiteral RootId = "%SRCROOT%";

/// Messages quote code, in which braces would be placeholders (3.11.5), and
/// "[i](x)" a link (3.11.6).
static Object messageOf(StringRef Text) {
  const bool ResemblesLink = Text.contains("](");
  std::string Escaped;
  for (const char C : toUTF8(Text)) {
    if (C == '{' || C == '}')
      Escaped += C;
    else if (ResemblesLink && (C == '[' || C == ']'))
      Escaped += '\\';
    Escaped += C;
  }
  return Object{{"text", std::move(Escaped)}};
}

/// A link to another page of the manual would lead nowhere from a viewer.
static std::string withoutRelativeLinks(StringRef Markdown) {
  static const Regex Link(R"(\[([^][]*)\]\([^):]*(\.md|#)[^)]*\))");
  std::string Text = Markdown.str();
  while (Link.match(Text))
    Text = Link.sub("\\1", Text);
  return Text;
}

static Array rules() {
  Array Rules;
  for (const CheckPage &Page : checkPages()) {
    const std::string Help = withoutRelativeLinks(Page.Markdown);
    Rules.push_back(
        Object{{"id", Page.Check},
               {"shortDescription", Object{{"text", Page.summary()}}},
               {"fullDescription",
                Object{{"text", withoutRelativeLinks(Page.description())}}},
               {"help", Object{{"text", Help}, {"markdown", Help}}},
               {"defaultConfiguration", Object{{"level", "warning"}}}});
  }
  return Rules;
}

namespace {

class SarifLog {
public:
  SarifLog(const Results &All, SourceTexts &Texts) : All(All), Texts(Texts) {}

  Object run();

private:
  Object artifact(StringRef Path) const;
  Object location(StringRef Path, Object Region = {}) const;
  Object region(const Position &At, std::optional<unsigned> Length = {});
  Object location(const Remark &R);
  void addFix(Array &Fixes, const Remark &R, bool IsSafe);
  Object fingerprints(const Result &R);
  Object result(const Result &R);
  Object invocation();

  const Results &All;
  SourceTexts &Texts;
  StringMap<std::vector<std::string>> HashesByPath;
};

} // namespace

Object SarifLog::artifact(StringRef Path) const {
  if (const std::optional<StringRef> Rest = pathWithin(All.Root, Path))
    return Object{{"uri", percentEncoded(*Rest)}, {"uriBaseId", RootId}};
  return Object{
      {"uri", (Path.starts_with("/") ? "file://" : "") + percentEncoded(Path)}};
}

Object SarifLog::location(StringRef Path, Object Region) const {
  Object Physical{{"artifactLocation", artifact(Path)}};
  if (!Region.empty())
    Physical["region"] = std::move(Region);
  return Object{{"physicalLocation", std::move(Physical)}};
}

/// Without a \p Length, the region runs to the end of its line.
Object SarifLog::region(const Position &At, std::optional<unsigned> Length) {
  const LineAndColumn Start = Texts.locate(At.Path, At.Offset);
  Object Region{{"startLine", Start.Line}, {"startColumn", Start.UTF16Column}};
  if (Length) {
    const LineAndColumn End = Texts.locate(At.Path, At.Offset + *Length);
    Region["endLine"] = End.Line;
    Region["endColumn"] = End.UTF16Column;
  }
  return Region;
}

Object SarifLog::location(const Remark &R) {
  Object Location = location(R.At.Path, region(R.At));
  Location["message"] = messageOf(R.Text);
  return Location;
}

void SarifLog::addFix(Array &Fixes, const Remark &R, bool IsSafe) {
  if (R.Edits.empty() || !fitsInJson(R.Edits))
    return;
  std::map<StringRef, Array> ByFile;
  for (const TextEdit &Edit : R.Edits)
    ByFile[Edit.At.Path].push_back(
        Object{{"deletedRegion", region(Edit.At, Edit.Length)},
               {"insertedContent", Object{{"text", Edit.Text}}}});
  Array Changes;
  for (auto &[Path, Replacements] : ByFile)
    Changes.push_back(Object{{"artifactLocation", artifact(Path)},
                             {"replacements", std::move(Replacements)}});
  Fixes.push_back(
      Object{{"description",
              messageOf(IsSafe ? "the safe fix, which --fix applies" : R.Text)},
             {"artifactChanges", std::move(Changes)},
             {"properties", Object{{"safe", IsSafe}}}});
}

Object SarifLog::fingerprints(const Result &R) {
  const Position &At = R.Detail.Message.At;
  std::vector<std::string> &Hashes = HashesByPath[At.Path];
  if (Hashes.empty())
    Hashes = lineHashes(Texts.textOf(At.Path));
  return Object{{"tensorlife/v1", R.Fingerprint},
                {"primaryLocationLineHash",
                 Hashes[Texts.locate(At.Path, At.Offset).Line - 1]}};
}

Object SarifLog::result(const Result &R) {
  const Remark &Message = R.Detail.Message;
  Object Location = location(Message.At.Path, region(Message.At));
  if (!R.Id.Function.empty())
    Location["logicalLocations"] = Array{
        Object{{"fullyQualifiedName", R.Id.Function}, {"kind", "function"}}};
  Object Entry{{"ruleId", R.Detail.Check},
               {"level", R.level("note", "warning", "error")},
               {"message", messageOf(Message.Text +
                                     (R.Cost ? "; " + describe(*R.Cost) : ""))},
               {"locations", Array{std::move(Location)}},
               {"partialFingerprints", fingerprints(R)}};

  Array Flow, Fixes;
  Flow.push_back(Object{{"location", location(Message)}});
  addFix(Fixes, Message, /*IsSafe=*/true);
  for (const Remark &Note : R.Detail.Notes) {
    Flow.push_back(Object{{"location", location(Note)}});
    addFix(Fixes, Note, /*IsSafe=*/false);
  }
  if (!R.Detail.Notes.empty())
    Entry["codeFlows"] = Array{
        Object{{"threadFlows", Array{Object{{"locations", std::move(Flow)}}}}}};
  if (!Fixes.empty())
    Entry["fixes"] = std::move(Fixes);
  Object Properties{{"weight", spell(R.Detail.Weighs)}};
  if (R.Detail.Bytes)
    Properties["bytes"] = R.Detail.Bytes;
  if (R.Cost) {
    Properties["heldBytes"] = R.Cost->HeldBytes;
    Properties["offPeakBytes"] = R.Cost->OffPeakBytes;
    Properties["offPeakTogetherBytes"] = R.Cost->OffPeakTogetherBytes;
  }
  Entry["properties"] = std::move(Properties);
  return Entry;
}

Object SarifLog::invocation() {
  Array Notifications;
  auto Notify = [&](StringRef Level, StringRef Text, StringRef Path,
                    Object Region) {
    Object Entry{{"level", Level}, {"message", messageOf(Text)}};
    if (!Path.empty())
      Entry["locations"] = Array{location(Path, std::move(Region))};
    Notifications.push_back(std::move(Entry));
  };
  for (const Problem &P : All.Problems)
    Notify(P.IsError ? "error" : "warning", P.Text, P.Path,
           P.Offset ? region({P.Path, *P.Offset}) : Object());
  if (All.Unexplained)
    for (const UnexplainedGrowth &G : *All.Unexplained)
      Notify("note", describe(G), G.File,
             G.Line ? Object{{"startLine", G.Line}} : Object());
  return Object{{"executionSuccessful", All.isComplete()},
                {"toolExecutionNotifications", std::move(Notifications)}};
}

Object SarifLog::run() {
  Array Findings;
  for (const Result &R : All.Findings)
    Findings.push_back(result(R));
  const std::string RootUri =
      "file://" + percentEncoded(StringRef(All.Root).rtrim('/')) + "/";
  return Object{
      {"tool", Object{{"driver", Object{{"name", "tensorlife"},
                                        {"version", TENSORLIFE_VERSION},
                                        {"rules", rules()}}}}},
      {"originalUriBaseIds", Object{{RootId, Object{{"uri", RootUri}}}}},
      {"columnKind", "utf16CodeUnits"},
      {"invocations", Array{invocation()}},
      {"results", std::move(Findings)}};
}

void tensorlife::writeSarif(const Results &All, SourceTexts &Texts,
                            raw_ostream &OS) {
  const json::Value Log = Object{
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/"
                  "schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", Array{SarifLog(All, Texts).run()}}};
  OS << formatv("{0:2}\n", Log);
}
