//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes down the commands that tensorlife itself would parse the files with.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/ClangCommand.h"
#include "frontend/cxx/parse/Frontend.h"
#include "project/cxx/Cxx.h"
#include "support/OutputFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tensorlife;

static Expected<json::Value> translate(const Database::Command &Command) {
  Expected<std::vector<std::string>> Words = toClangCommand(Command);
  if (!Words)
    return Words.takeError();
  if (!json::isUTF8(Command.Filename + Command.Directory + join(*Words, " ")))
    return createStringError("the command for '" + Command.Filename +
                             "' is not UTF-8, which JSON requires");

  const Compilation Job{
      Command.Filename, Command.Directory, *Words, *Words, {}};
  const Cache None;
  const Frontend Clang(Job, None);
  for (const std::string &Unknown : Clang.IgnoredArguments)
    erase(*Words, Unknown);
  return json::Object{{"directory", Command.Directory},
                      {"file", Command.Filename},
                      {"arguments", *Words}};
}

Database::Command tensorlife::transferCommand(Database::Command Command,
                                              StringRef File) {
  return clang::tooling::transferCompileCommand(std::move(Command), File);
}

Error tensorlife::translateDatabase(const Database &Original,
                                    StringRef Folder) {
  if (Folder.empty())
    return createStringError("-o needs the name of a folder");
  if (!Original.origin())
    return createStringError("only a compile_commands.json can be translated");
  const std::string Path = (Folder + "/compile_commands.json").str();
  if (sys::fs::equivalent(Path, Original.origin()->Path))
    return createStringError(
        "'" + Path + "' is the build's own; name another folder with -o");
  // If this fails, so does the next step, which names the cause.
  (void)sys::fs::create_directories(Folder);
  // No build's own command names the folder of our stand-ins.
  if (Error E = verifyOutput(Path, "'translate'", [](StringRef Text) {
        return Text.contains("\"-idirafter") &&
               Text.contains("/share/tensorlife/include\"");
      }))
    return E;

  json::Array Entries;
  for (const std::string &File : Original.files()) {
    Expected<std::vector<Database::Command>> Commands =
        Original.commandsFor(File);
    if (!Commands)
      return Commands.takeError();
    for (const Database::Command &Command : *Commands) {
      Expected<json::Value> Entry = translate(Command);
      if (!Entry)
        return Entry.takeError();
      Entries.push_back(std::move(*Entry));
    }
  }
  return writeFile(Path,
                   formatv("{0:2}\n", json::Value(std::move(Entries))).str());
}
