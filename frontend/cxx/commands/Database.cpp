//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds, loads and verifies compilation databases.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/Database.h"
#include "frontend/cxx/commands/ClangCommand.h"
#include "frontend/cxx/commands/CompileSteps.h"
#include "support/TextFile.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral CommandsName = "compile_commands.json";
static constexpr StringLiteral FlagsName = "compile_flags.txt";
static constexpr StringLiteral HowToGenerate =
    "generate it with 'cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON' and name the "
    "build folder with -p, or give the compiler's flags after '--'";

static std::optional<std::string> findDatabaseIn(StringRef Folder) {
  for (StringRef Name : {CommandsName, FlagsName}) {
    SmallString<256> Path = Folder;
    sys::path::append(Path, Name);
    if (sys::fs::exists(Path))
      return std::string(Path);
  }
  return std::nullopt;
}

Expected<Database> Database::parse(StringRef Path, StringRef Text) {
  auto Broken = [&](const Twine &Cause) {
    return createStringError("'" + Path +
                             "' is not a valid compilation database: " + Cause +
                             "; " + HowToGenerate);
  };

  // Clang reads the file as YAML, and accepts one that was cut short.
  if (Error E = parseJson(json::isUTF8(Text) ? Text : json::fixUTF8(Text))
                    .takeError())
    return Broken(toString(std::move(E)));

  std::string Cause;
  std::unique_ptr<CompilationDatabase> Commands =
      JSONCompilationDatabase::loadFromBuffer(
          Text, Cause, JSONCommandLineSyntax::AutoDetect);
  if (!Commands)
    return Broken(StringRef(Cause).rtrim('.'));
  if (Commands->getAllFiles().empty())
    return Broken("it lists no file");
  Commands = onlyCompileSteps(
      expandResponseFiles(std::move(Commands), vfs::getRealFileSystem()));
  std::vector<std::string> Files = Commands->getAllFiles();
  erase_if(Files, [&](const std::string &File) {
    const std::vector<Command> Listed = Commands->getCompileCommands(File);
    return !Listed.empty() && none_of(Listed, compilesCxx);
  });
  sort(Files);

  Database Result(inferTargetAndDriverMode(
      inferMissingCompileCommands(std::move(Commands))));
  Result.Files = std::move(Files);
  return Result;
}

Expected<Database> Database::load(StringRef Path) {
  if (!sys::fs::exists(Path))
    return createStringError("'" + Path + "' does not exist, so it holds no " +
                             CommandsName + "; " + HowToGenerate);
  if (sys::fs::is_directory(Path)) {
    if (std::optional<std::string> File = findDatabaseIn(Path))
      return load(*File);
    return createStringError("'" + Path + "' holds no " + CommandsName + "; " +
                             HowToGenerate);
  }

  SmallString<256> Absolute = Path;
  if (std::error_code EC = sys::fs::make_absolute(Absolute))
    return createFileError(Path, EC);
  const std::optional<Digest> Content =
      sys::fs::is_regular_file(Path) ? Digest::ofFile(Path) : std::nullopt;
  Expected<std::string> Text = readTextFile(Path);
  if (!Text)
    return Text.takeError();

  if (sys::path::filename(Path) == FlagsName) {
    std::string Unused; // Any text is a valid list of flags.
    return Database(FixedCompilationDatabase::loadFromBuffer(
        sys::path::parent_path(Absolute), *Text, Unused));
  }
  Expected<Database> Result = parse(Path, *Text);
  if (Result)
    Result->Origin = {std::string(Absolute), Input::Read,
                      Content.value_or(Digest())};
  return Result;
}

Expected<std::string> Database::findAbove(StringRef File) {
  for (StringRef Folder = sys::path::parent_path(File); !Folder.empty();
       Folder = sys::path::parent_path(Folder))
    if (std::optional<std::string> Path = findDatabaseIn(Folder))
      return *Path;
  return createStringError("no folder above '" + File + "' holds a " +
                           CommandsName + "; " + HowToGenerate);
}

Expected<std::vector<CompileCommand>>
Database::commandsFor(StringRef File) const {
  std::vector<Command> Found = Commands->getCompileCommands(File);
  if (Found.empty())
    return createStringError("the compilation database has no command for '" +
                             File + "'; " + HowToGenerate);

  for (Command &C : Found) {
    if (C.CommandLine.empty())
      return createStringError("the compilation database has an empty command "
                               "for '" +
                               File + "'; " + HowToGenerate);
    SmallString<256> Directory(C.Directory);
    if (sys::fs::make_absolute(Directory) || !sys::fs::is_directory(Directory))
      return createStringError("'" + File + "' is compiled in '" + C.Directory +
                               "', which does not exist; generate the "
                               "compilation database again on this machine");
    sys::path::remove_dots(Directory);
    C.Directory = std::string(Directory);
    C.Filename = File;
  }
  return Found;
}
