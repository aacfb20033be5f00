//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads TOML, with toml++.
///
//===----------------------------------------------------------------------===//

#include "project/ToolTable.h"
#include "support/TextFile.h"
#include "llvm/ADT/STLExtras.h"

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// Other tools' tables may use TOML 1.1.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#include <toml++/toml.h>

using namespace llvm;
using namespace tensorlife;

Error tensorlife::invalidToml(StringRef Path, unsigned Line,
                              const Twine &Cause) {
  return createStringError("invalid configuration in '" + Path + "': line " +
                           Twine(Line) + ": " + Cause);
}

static ToolSetting settingOf(const toml::key &Key, const toml::node &Value) {
  ToolSetting Result;
  Result.Key = Key.str();
  Result.Line = Key.source().begin.line;
  if (const auto *Text = Value.as_string()) {
    Result.Type = ToolSetting::String;
    Result.Values = {Text->get()};
  } else if (const toml::array *List = Value.as_array()) {
    for (const toml::node &Entry : *List)
      if (const auto *Text = Entry.as_string())
        Result.Values.push_back(Text->get());
    if (Result.Values.size() == List->size())
      Result.Type = ToolSetting::Strings;
  }
  return Result;
}

Expected<std::optional<ToolTable>> tensorlife::readToolTable(StringRef Path) {
  Expected<std::string> Text = readTextFile(Path);
  if (!Text)
    return Text.takeError();
  // A template, or a broken file of other tools, must not stop the checks.
  if (!StringRef(*Text).contains("tensorlife"))
    return std::nullopt;

  const toml::parse_result Parsed = toml::parse(*Text);
  if (!Parsed)
    return invalidToml(Path, Parsed.error().source().begin.line,
                       "this is not TOML (" +
                           StringRef(Parsed.error().description()) +
                           "); correct it");
  const toml::node *Ours = Parsed["tool"]["tensorlife"].node();
  if (!Ours)
    return std::nullopt;
  if (!Ours->is_table())
    return invalidToml(Path, Ours->source().begin.line,
                       "'tool.tensorlife' is not a table; write "
                       "[tool.tensorlife] above the settings");

  ToolTable Settings;
  for (const auto &[Key, Value] : *Ours->as_table())
    Settings.push_back(settingOf(Key, Value));
  stable_sort(Settings, [](const ToolSetting &A, const ToolSetting &B) {
    return A.Line < B.Line;
  });
  return Settings;
}
