//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads and writes baselines. docs/ci.md describes the format.
///
//===----------------------------------------------------------------------===//

#include "report/Baseline.h"
#include "support/OutputFile.h"
#include "support/Paths.h"
#include "support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral FormatName = "tensorlife-baseline";
static constexpr int64_t FormatVersion = 1;

namespace tensorlife {
static bool fromJSON(const json::Value &Entry, Identity &Id, json::Path P) {
  json::ObjectMapper Fields(Entry, P);
  std::optional<uint64_t> Severity, Sites;
  if (!Fields || !Fields.map("check", Id.Check) ||
      !Fields.map("path", Id.Path) || !Fields.map("function", Id.Function) ||
      !Fields.map("code", Id.Code) || !Fields.map("severity", Severity) ||
      !Fields.map("sites", Sites))
    return false;
  if (Severity && Sites)
    Id.Rank = {unsigned(*Severity), unsigned(*Sites)};
  return true;
}
} // namespace tensorlife

Error Baseline::parse(StringRef Text) {
  auto Damaged = [&](const Twine &Cause) {
    return createStringError("'" + Path +
                             "' is not a valid baseline: " + Cause +
                             "; if it was one, restore it, or delete it and "
                             "run with --write-baseline");
  };
  if (Text.trim().empty())
    return Damaged("it is empty");
  if (Text.contains("\n<<<<<<< "))
    return Damaged("it holds a merge conflict");
  Expected<json::Value> Document = parseJson(Text);
  if (!Document)
    return Damaged(toString(Document.takeError()));
  const json::Object *Top = Document->getAsObject();
  if (!Top || Top->getString("format") != FormatName)
    return Damaged("its \"format\" is not \"" + FormatName + "\"");

  const int64_t Version = Top->getInteger("version").value_or(0);
  if (Version > FormatVersion)
    return createStringError("the baseline '" + Path + "' has version " +
                             Twine(Version) + ", and this tensorlife reads " +
                             Twine(FormatVersion) + "; use a newer tensorlife");
  if (Version != FormatVersion)
    return Damaged("it has no valid \"version\"");

  const std::optional<StringRef> Base = Top->getString("relative_to");
  StartsFromRoot = Base == "project";
  if (!StartsFromRoot && Base != "baseline")
    return Damaged("it has no valid \"relative_to\"");
  json::Path::Root Where("baseline");
  if (!json::ObjectMapper(*Document, Where).map("findings", Entries))
    return Damaged(toString(Where.getError()));
  return Error::success();
}

Expected<Baseline> Baseline::read(StringRef Path) {
  if (!sys::fs::exists(Path))
    return createStringError("the baseline '" + Path +
                             "' does not exist; write it with "
                             "--write-baseline");
  Expected<std::string> Text = readTextFile(Path);
  if (!Text)
    return Text.takeError();
  Baseline Result(Path);
  if (Error E = Result.parse(*Text))
    return E;
  return Result;
}

Expected<Baseline> Baseline::readToReplace(StringRef Path) {
  if (Path.empty() || Path == "-")
    return createStringError("--write-baseline needs the name of a file");
  // The reader says best what is wrong with the text.
  if (Error E = verifyOutput(Path, "--write-baseline",
                             [](StringRef) { return true; }))
    return E;
  if (uint64_t Size = 0; sys::fs::file_size(Path, Size) || !Size)
    return Baseline(Path);
  Expected<Baseline> Old = read(Path);
  if (!Old)
    return createStringError("refusing to overwrite: " +
                             toString(Old.takeError()));
  return Old;
}

std::string Baseline::folder() const {
  SmallString<256> Folder;
  const StringRef Parent = sys::path::parent_path(Path);
  // It exists, because the file was read or is known to have a folder.
  (void)sys::fs::real_path(Parent.empty() ? "." : Parent, Folder);
  return std::string(Folder);
}

std::vector<Identity> Baseline::findings(StringRef Root) const {
  const std::string Base = StartsFromRoot ? Root.str() : folder();
  std::vector<Identity> Found = Entries;
  for (Identity &Id : Found) {
    SmallString<256> Absolute(Base);
    sys::path::append(Absolute, Id.Path);
    sys::path::remove_dots(Absolute, /*remove_dot_dot=*/true);
    Id.Path = std::string(Absolute);
  }
  return Found;
}

Error Baseline::write(ArrayRef<Identity> Findings, StringRef Root) const {
  // A baseline that is kept outside the project does not move with it.
  const std::string Folder = folder();
  const bool IsInProject = pathWithin(Root, Folder).has_value();
  auto Quoted = [](StringRef Text) { return json::Value(toUTF8(Text)); };

  // One sorted line for each finding keeps diffs and merges small.
  std::vector<std::string> Lines;
  for (const Identity &Id : Findings) {
    std::string Line = formatv(
        R"(    {{"path": {0}, "function": {1}, "check": {2}, "code": {3})",
        Quoted(relativePath(IsInProject ? Folder : Root, Id.Path)),
        Quoted(Id.Function), Quoted(Id.Check), Quoted(Id.Code));
    if (Id.Rank)
      Line += formatv(R"(, "severity": {0}, "sites": {1})", Id.Rank->Severity,
                      Id.Rank->Sites);
    Lines.insert(Lines.end(), Id.Copies, Line + "}");
  }
  sort(Lines);

  std::string Text;
  raw_string_ostream(Text) << "{\n  \"format\": " << Quoted(FormatName)
                           << ",\n  \"version\": " << FormatVersion
                           << ",\n  \"relative_to\": "
                           << Quoted(IsInProject ? "baseline" : "project")
                           << ",\n  \"findings\": [\n"
                           << join(Lines, ",\n") << (Lines.empty() ? "" : "\n")
                           << "  ]\n}\n";
  return writeFile(Path, Text);
}
