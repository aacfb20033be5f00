//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Verifies and merges .clang-tidy, pyproject.toml and the command line.
///
//===----------------------------------------------------------------------===//

#include "project/Configuration.h"
#include "checks/Checks.h"
#include "clang-tidy/GlobList.h"
#include "frontend/Options.h"
#include "project/ToolTable.h"
#include "support/Installation.h"
#include "support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace clang::tidy;
using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral AllChecks = "tensor-*";

static SmallVector<StringRef> splitGlobs(StringRef List) {
  SmallVector<StringRef> Globs;
  SplitString(List, Globs, ",\r\n");
  for (StringRef &Glob : Globs)
    Glob = Glob.trim();
  erase(Globs, "");
  return Globs;
}

static bool isNegative(StringRef Glob) { return Glob.starts_with("-"); }

static StringRef withoutSign(StringRef Glob) { return Glob.ltrim("- "); }

/// Whether a glob or an option's key is addressed to this module.
static bool isOurs(StringRef Name) {
  Name = withoutSign(Name);
  return Name.starts_with("tensor-") || Name.starts_with("tensor*");
}

std::string tensorlife::relevantGlobs(StringRef List) {
  SmallVector<StringRef> Globs = splitGlobs(List);
  if (none_of(Globs, [](StringRef G) { return isOurs(G) && !isNegative(G); }))
    erase_if(Globs, [](StringRef G) { return !isOurs(G); });
  return join(Globs, ",");
}

static Error verifyRegex(const std::optional<std::string> &Pattern,
                         const Twine &Origin) {
  std::string Cause;
  if (!Pattern || Pattern->empty() || Regex(*Pattern).isValid(Cause))
    return Error::success();
  return createStringError(
      "invalid header filter '" + *Pattern + "' in " + Origin + ": " + Cause +
      "; write a POSIX regular expression such as 'src/.*'");
}

static Expected<SharedOptions> readSharedOptions(const ClangTidyOptions &From,
                                                 StringRef Origin) {
  SharedOptions Result;
  for (const auto &Option : From.CheckOptions)
    if (const auto [Scope, Name] = Option.first().split('.');
        Scope == OptionScope)
      if (Error E = Result.set(Name, Option.second.Value))
        return createStringError("invalid option '" + Option.first() + "' in " +
                                 Origin + ": " + toString(std::move(E)));
  return Result;
}

static bool isToml(StringRef Path) { return Path.ends_with(".toml"); }

/// The key in TOML of the option \p Name, as "guard-types" for "GuardTypes".
static std::string tomlKeyOf(StringRef Name) {
  const std::string Key = convertToSnakeFromCamelCase(Name);
  return join(split(Key, '_'), "-");
}

static Error verifyKeyAndType(const ToolSetting &Setting) {
  std::vector<std::string> Keys{"checks",        "warnings-as-errors",
                                "header-filter", "exclude-header-filter",
                                "extra-args",    "extra-args-before",
                                "min-weight"};
  for (const NameOption &Option : nameOptions())
    Keys.push_back(tomlKeyOf(Option.Key));
  const StringRef Key = Setting.Key;
  if (!is_contained(Keys, Key))
    return createStringError("unknown key '" + Key +
                             "' in [tool.tensorlife]; choose from " +
                             join(Keys, ", "));
  const bool IsList = !Key.ends_with("header-filter") && Key != "min-weight";
  if (Setting.Type == (IsList ? ToolSetting::Strings : ToolSetting::String))
    return Error::success();
  return createStringError(
      "'" + Key + "' must be " + (IsList ? "a list of strings" : "a string") +
      "; write " + Key + (IsList ? R"( = ["...", "..."])" : R"( = "...")"));
}

Configuration::Configuration(ConfigurationFlags Flags)
    : Flags(std::move(Flags)) {
  for (const CheckInfo &Check : allChecks())
    KnownChecks.push_back(Check.Name.str());
  sort(KnownChecks);
}

Expected<Configuration> Configuration::create(ConfigurationFlags GivenFlags) {
  Configuration Result(std::move(GivenFlags));
  const ConfigurationFlags &Flags = Result.Flags;

  for (StringRef Glob : splitGlobs(Flags.Checks))
    if (Error E = Result.verifyGlob(Glob, "--checks"))
      return E;
  if (Error E = verifyRegex(Flags.HeaderFilter, "--header-filter"))
    return E;

  if (Flags.MinWeight)
    if (Error E = parseWeight(*Flags.MinWeight).takeError())
      return createStringError("invalid --min-weight: " +
                               toString(std::move(E)));
  if (Flags.Config.empty() && Flags.ConfigFile.empty())
    return Result;
  if (!Flags.Config.empty() && !Flags.ConfigFile.empty())
    return createStringError(
        "--config and --config-file exclude each other; give only one");
  if (isToml(Flags.ConfigFile)) {
    Expected<const std::optional<Options> &> Table =
        Result.readTable(Flags.ConfigFile);
    if (!Table)
      return Table.takeError();
    if (!*Table)
      return createStringError("'" + Flags.ConfigFile +
                               "' has no [tool.tensorlife]; add that table, or "
                               "name another file with --config-file");
    Result.Explicit = Options();
    return Result;
  }
  Expected<Options> Given = Flags.Config.empty()
                                ? Result.read(Flags.ConfigFile)
                                : Result.parse(Flags.Config, "--config");
  if (Error E = std::move(Given).moveInto(Result.Explicit))
    return E;
  return Result;
}

Error Configuration::verifyGlob(StringRef Glob, StringRef Origin) const {
  GlobList Matcher(withoutSign(Glob));
  if (any_of(KnownChecks, [&](StringRef C) { return Matcher.contains(C); }))
    return Error::success();
  return createStringError("unknown check '" + withoutSign(Glob) + "' in " +
                           Origin + "; choose from " + join(KnownChecks, ", "));
}

Expected<ClangTidyOptions> Configuration::parse(StringRef Text,
                                                StringRef Origin) const {
  std::string Cause;
  ErrorOr<Options> Parsed = parseConfigurationWithDiags(
      MemoryBufferRef(Text, Origin), [&](const SMDiagnostic &D) {
        if (Cause.empty())
          Cause = formatv("line {0}: {1}", D.getLineNo(), D.getMessage());
      });
  if (!Parsed)
    return createStringError(
        "invalid configuration in " + Origin + ": " +
        (Cause.empty() ? Parsed.getError().message() : Cause) +
        "; correct it, or name another with --config-file");

  std::string Checks = Parsed->Checks.value_or("");
  for (StringRef Glob : splitGlobs(Checks))
    if (isOurs(Glob))
      if (Error E = verifyGlob(Glob, Origin))
        return E;
  for (StringRef Key : Parsed->CheckOptions.keys())
    if (isOurs(Key))
      return createStringError("unknown option '" + Key + "' in " + Origin +
                               "; remove it from CheckOptions");
  if (Error E = readSharedOptions(*Parsed, Origin).takeError())
    return E;
  if (Error E = verifyRegex(Parsed->HeaderFilterRegex, Origin))
    return E;
  if (Error E = verifyRegex(Parsed->ExcludeHeaderFilterRegex, Origin))
    return E;
  return std::move(*Parsed);
}

Expected<ClangTidyOptions> Configuration::read(StringRef Path) const {
  Expected<std::string> Text = readTextFile(Path);
  if (!Text)
    return Text.takeError();
  return parse(*Text, ("'" + Path + "'").str());
}

Expected<ClangTidyOptions>
Configuration::readLayers(StringRef File,
                          std::vector<std::string> &Origins) const {
  std::vector<Options> NearestFirst;
  if (!Flags.ConfigFile.empty())
    Origins.push_back(Flags.ConfigFile);
  if (Explicit)
    NearestFirst.push_back(*Explicit);
  for (StringRef Folder = sys::path::parent_path(File); !Folder.empty();
       Folder = sys::path::parent_path(Folder)) {
    if (!NearestFirst.empty() &&
        !NearestFirst.back().InheritParentConfig.value_or(false))
      break;
    SmallString<256> Path = Folder;
    sys::path::append(Path, ".clang-tidy");
    if (!sys::fs::is_regular_file(Path))
      continue;
    if (Error E = read(Path).moveInto(NearestFirst.emplace_back()))
      return E;
    Origins.emplace_back(Path);
  }

  Options Merged;
  unsigned Priority = 0;
  for (const Options &Layer : reverse(NearestFirst))
    Merged.mergeWith(Layer, ++Priority);
  return Merged;
}

Error Configuration::applySetting(const ToolSetting &Setting, StringRef Origin,
                                  Options &To) const {
  if (Error E = verifyKeyAndType(Setting))
    return E;
  const StringRef Key = Setting.Key;
  if (Key == "checks" || Key == "warnings-as-errors") {
    const std::string Globs = join(Setting.Values, ",");
    for (const StringRef Glob : splitGlobs(Globs))
      if (Error E = verifyGlob(Glob, Origin))
        return E;
    (Key == "checks" ? To.Checks : To.WarningsAsErrors) = Globs;
  } else if (Key.ends_with("header-filter")) {
    (Key == "header-filter" ? To.HeaderFilterRegex
                            : To.ExcludeHeaderFilterRegex) = Setting.Values[0];
    return verifyRegex(Setting.Values[0], Origin);
  } else if (Key.starts_with("extra-args")) {
    (Key == "extra-args" ? To.ExtraArgs : To.ExtraArgsBefore) = Setting.Values;
  }
  for (const StringRef Option : SharedOptions::names())
    if (Key == tomlKeyOf(Option)) {
      const std::string Value = join(Setting.Values, ";");
      To.CheckOptions[(OptionScope + "." + Option).str()] = StringRef(Value);
      return SharedOptions().set(Option, Value);
    }
  return Error::success();
}

Expected<const std::optional<ClangTidyOptions> &>
Configuration::readTable(StringRef Path) {
  if (const auto Known = Tables.find(Path); Known != Tables.end())
    return Known->second;
  Expected<std::optional<ToolTable>> Table = readToolTable(Path);
  if (!Table)
    return Table.takeError();
  std::optional<Options> Result;
  if (*Table) {
    Result = Options();
    for (const ToolSetting &Setting : **Table)
      if (Error E = applySetting(Setting, "'" + Setting.Key + "'", *Result))
        return invalidToml(Path, Setting.Line, toString(std::move(E)));
  }
  return Tables[Path] = std::move(Result);
}

Expected<ClangTidyOptions>
Configuration::findTable(StringRef File, std::vector<std::string> &Origins) {
  if (Explicit)
    return Tables.lookup(Flags.ConfigFile).value_or(Options());
  for (StringRef Folder = sys::path::parent_path(File); !Folder.empty();
       Folder = sys::path::parent_path(Folder)) {
    SmallString<256> Path = Folder;
    sys::path::append(Path, "pyproject.toml");
    if (!sys::fs::is_regular_file(Path))
      continue;
    Expected<const std::optional<Options> &> Table = readTable(Path);
    if (!Table)
      return Table.takeError();
    if (*Table) {
      Origins.emplace_back(Path);
      return **Table;
    }
  }
  return Options();
}

Expected<const FileSettings &> Configuration::forFile(StringRef File) {
  const StringRef Folder = sys::path::parent_path(File);
  if (const auto Known = ByFolder.find(Folder); Known != ByFolder.end())
    return Known->second;
  FileSettings Settings;
  Expected<Options> Result = readLayers(File, Settings.Origins);
  if (!Result)
    return Result.takeError();
  Expected<Options> Table = findTable(File, Settings.Origins);
  if (!Table)
    return Table.takeError();
  const std::string Globs =
      join_items(",", AllChecks, relevantGlobs(Result->Checks.value_or("")),
                 Table->Checks.value_or(""), Flags.Checks);
  Result->mergeWith(*Table, /*Order=*/0);
  // Each layer was verified when it was read.
  const SharedOptions Shared = cantFail(readSharedOptions(*Result, Folder));
  Settings.Words = Shared.Words;
  Settings.MinWeight = Flags.MinWeight ? cantFail(parseWeight(*Flags.MinWeight))
                                       : Shared.MinWeight;

  GlobList Enabled(Globs);
  copy_if(KnownChecks, std::back_inserter(Settings.Checks),
          [&](StringRef Name) { return Enabled.contains(Name); });
  Result->Checks = join(Settings.Checks, ",");

  // Training loops often live in headers. An empty filter is only the default
  // that 'clang-tidy --dump-config' used to write.
  if (Flags.HeaderFilter)
    Result->HeaderFilterRegex = Flags.HeaderFilter;
  else if (Result->HeaderFilterRegex.value_or("").empty())
    Result->HeaderFilterRegex = ".*";

  Options Arguments;
  // Clang would look for its built-in headers next to this program.
  Arguments.ExtraArgsBefore = {"-resource-dir=" + clangResourceFolder()};
  // Warnings are the business of the project's own compiler. Without carets,
  // Clang does not print a count of the diagnostics.
  Arguments.ExtraArgs = {"-w", "-Wno-everything", "-fno-caret-diagnostics"};
  append_range(*Arguments.ExtraArgs, Flags.ExtraArgs);
  Result->mergeWith(Arguments, /*Order=*/0);
  Settings.Tidy = std::move(*Result);
  return ByFolder[Folder] = std::move(Settings);
}
