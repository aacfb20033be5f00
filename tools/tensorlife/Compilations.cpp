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

#include "tools/tensorlife/Compilations.h"
#include "tools/tensorlife/TextFile.h"
#include "clang/Tooling/ArgumentsAdjusters.h"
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

namespace {

class CommandsOfOneFile : public CompilationDatabase {
public:
  explicit CommandsOfOneFile(std::vector<CompileCommand> Commands)
      : Commands(std::move(Commands)) {}

  std::vector<CompileCommand> getCompileCommands(StringRef) const override {
    return Commands;
  }

private:
  std::vector<CompileCommand> Commands;
};

} // namespace

static std::optional<std::string> findDatabaseIn(StringRef Folder) {
  for (StringRef Name : {CommandsName, FlagsName}) {
    SmallString<256> Path = Folder;
    sys::path::append(Path, Name);
    if (sys::fs::exists(Path))
      return std::string(Path);
  }
  return std::nullopt;
}

static Expected<std::unique_ptr<CompilationDatabase>>
parseCommands(StringRef Path, StringRef Text) {
  auto Broken = [&](const Twine &Cause) {
    return createStringError("'" + Path +
                             "' is not a valid compilation database: " + Cause +
                             "; " + HowToGenerate);
  };

  // Clang reads the file as YAML, and accepts one that was cut short.
  if (Error E = json::parse(json::isUTF8(Text) ? Text : json::fixUTF8(Text))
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
  return inferTargetAndDriverMode(inferMissingCompileCommands(
      expandResponseFiles(std::move(Commands), vfs::getRealFileSystem())));
}

Expected<std::unique_ptr<CompilationDatabase>>
Compilations::load(StringRef Path) {
  if (!sys::fs::exists(Path))
    return createStringError("'" + Path + "' does not exist, so it holds no " +
                             CommandsName + "; " + HowToGenerate);
  if (sys::fs::is_directory(Path)) {
    if (std::optional<std::string> File = findDatabaseIn(Path))
      return load(*File);
    return createStringError("'" + Path + "' holds no " + CommandsName + "; " +
                             HowToGenerate);
  }

  Expected<std::string> Text = readTextFile(Path);
  if (!Text)
    return Text.takeError();
  if (sys::path::filename(Path) != FlagsName)
    return parseCommands(Path, *Text);

  SmallString<256> Absolute = Path;
  if (std::error_code EC = sys::fs::make_absolute(Absolute))
    return createFileError(Path, EC);
  std::string Unused; // Any text is a valid list of flags.
  return FixedCompilationDatabase::loadFromBuffer(
      sys::path::parent_path(Absolute), *Text, Unused);
}

Expected<const CompilationDatabase &>
Compilations::findNearest(StringRef File) {
  for (StringRef Folder = sys::path::parent_path(File); !Folder.empty();
       Folder = sys::path::parent_path(Folder)) {
    std::optional<std::string> Path = findDatabaseIn(Folder);
    if (!Path)
      continue;
    std::unique_ptr<Database> &Loaded = LoadedByPath[*Path];
    if (!Loaded)
      if (Error E = load(*Path).moveInto(Loaded))
        return E;
    return *Loaded;
  }
  return createStringError("no folder above '" + File + "' holds a " +
                           CommandsName + "; " + HowToGenerate);
}

Expected<std::unique_ptr<CompilationDatabase>>
Compilations::forFile(StringRef File,
                      const std::vector<std::string> &ExtraArgs) {
  Expected<const Database &> Found =
      Chosen ? Expected<const Database &>(*Chosen) : findNearest(File);
  if (!Found)
    return Found.takeError();

  std::vector<CompileCommand> Commands = Found->getCompileCommands(File);
  if (Commands.empty())
    return createStringError("the compilation database has no command for '" +
                             File + "'; " + HowToGenerate);

  ArgumentsAdjuster Append =
      getInsertArgumentAdjuster(ExtraArgs, ArgumentInsertPosition::END);
  for (CompileCommand &Command : Commands) {
    // Clang Tooling aborts on either of these.
    if (Command.CommandLine.empty())
      return createStringError("the compilation database has an empty command "
                               "for '" +
                               File + "'; " + HowToGenerate);
    if (!sys::fs::is_directory(Command.Directory))
      return createStringError("'" + File + "' is compiled in '" +
                               Command.Directory +
                               "', which does not exist; generate the "
                               "compilation database again on this machine");
    Command.CommandLine = Append(Command.CommandLine, File);
  }
  return std::make_unique<CommandsOfOneFile>(std::move(Commands));
}
