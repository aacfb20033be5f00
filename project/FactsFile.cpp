//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Carries units from the machines that parse to the one that joins.
///
//===----------------------------------------------------------------------===//

#include "project/FactsFile.h"
#include "support/OutputFile.h"
#include "llvm/Support/Regex.h"
#include <set>

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral Magic = "tensorlife facts\n";

namespace {

struct FileFacts {
  std::string Path;
  std::vector<UnitFacts> Units;
  std::string Problem;

  template <typename IO> void map(IO &Fields) { Fields(Path, Units, Problem); }
};

} // namespace

static std::string header() { return (Magic + buildIdentity() + "\n").str(); }

/// Ours is one rule with a prerequisite on each line, the database among them.
static bool isDependencyRule(StringRef Text) {
  return Text.contains(".json") &&
         Regex("^[^\n]+:( \\\\\n  [^\n]+)+\n$").match(Text);
}

Error tensorlife::verifyFactsOutputs(StringRef Path, StringRef DependencyPath) {
  if (Path.empty())
    return createStringError("-o needs the name of a file");
  if (Error E = verifyOutput(Path, "'extract -o'", [](StringRef Text) {
        return Text.starts_with(Magic);
      }))
    return E;
  if (DependencyPath.empty())
    return Error::success();
  if (Error E = verifyDistinct(Path, DependencyPath, "-o and --depfile"))
    return E;
  return verifyOutput(DependencyPath, "--depfile", isDependencyRule);
}

Error tensorlife::writeFactsFile(StringRef Path, const Project &P) {
  std::vector<FileFacts> All;
  for (const ProjectFile &File : P.Files) {
    All.push_back({File.Path, File.Units, File.Problem});
    // These name entries of this machine's cache.
    for (UnitFacts &Unit : All.back().Units)
      Unit.InputKeys.clear();
  }
  return writeFile(Path, header() + seal(encode(All)));
}

static std::string escapeForMake(StringRef Path) {
  std::string Result;
  for (const char C : Path) {
    if (C == ' ' || C == '#' || C == '$')
      Result += C == '$' ? '$' : '\\';
    Result += C;
  }
  return Result;
}

Error tensorlife::writeDependencies(StringRef Path, StringRef Target,
                                    const Project &P) {
  std::set<StringRef> Prerequisites;
  if (P.Commands.origin())
    Prerequisites.insert(P.Commands.origin()->Path);
  for (const ProjectFile &File : P.Files) {
    if (File.Settings)
      Prerequisites.insert(File.Settings->Origins.begin(),
                           File.Settings->Origins.end());
    for (const UnitFacts &Unit : File.Units)
      for (const UnitSource &Source : Unit.Sources)
        Prerequisites.insert(Source.Name);
  }
  std::string Rule = escapeForMake(Target) + ":";
  for (const StringRef Prerequisite : Prerequisites)
    Rule += " \\\n  " + escapeForMake(Prerequisite);
  // A file that is missing makes the rule run again. So should a failure, whose
  // cause may be a header that was not found.
  if (any_of(P.Files, [](const ProjectFile &F) { return F.hasFailed(); }))
    Rule += " \\\n  " + escapeForMake(Target) + ".retry";
  return writeFile(Path, Rule + "\n");
}

static Expected<std::vector<FileFacts>> readFactsFile(StringRef Path) {
  const ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer =
      MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createStringError("cannot read '" + Path + "': " +
                             Buffer.getError().message() + "; check the path");
  auto Unusable = [&](StringRef Why) {
    return createStringError("'" + Path + "' " + Why +
                             "; write it with 'tensorlife extract'");
  };
  StringRef Bytes = (*Buffer)->getBuffer();
  if (!Bytes.starts_with(Magic))
    return Unusable("is not a facts file");
  if (!Bytes.consume_front(header()))
    return Unusable("comes from another build of tensorlife");
  if (auto All = decode<std::vector<FileFacts>>(unseal(Bytes).value_or("")))
    return std::move(*All);
  return Unusable("is damaged");
}

Error tensorlife::readFactsFiles(ArrayRef<std::string> Paths, Project &P,
                                 Disk &Files) {
  StringMap<FileFacts> ByPath;
  for (const std::string &Path : Paths) {
    Expected<std::vector<FileFacts>> All = readFactsFile(Path);
    if (!All)
      return All.takeError();
    for (FileFacts &Facts : *All) {
      for (const UnitFacts &Unit : Facts.Units)
        for (const UnitSource &Source : Unit.Sources)
          if (Files.digestOf(Source.Path) != Source.Content)
            return createStringError(
                "'" + Source.Name + "' is missing or has changed since '" +
                Path + "' was written; run 'tensorlife extract' again");
      FileFacts &Slot = ByPath[Facts.Path];
      Slot = std::move(Facts);
    }
  }

  for (ProjectFile &File : P.Files) {
    if (!File.Units.empty())
      continue;
    const auto Found = ByPath.find(File.Path);
    if (Found == ByPath.end())
      return createStringError(
          "no facts file covers '" + File.Name +
          "'; give the output of every shard, from a checkout at this path");
    File.Units = std::move(Found->second.Units);
    File.Problem = std::move(Found->second.Problem);
  }
  return Error::success();
}
