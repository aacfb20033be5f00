//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Splits a command at the shell's operators, and looks for a compiler that is
/// given the file.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/CompileSteps.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

using Words = ArrayRef<std::string>;

bool tensorlife::hasSourceExtension(StringRef Path) {
  return is_contained(
      {".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", ".cu"},
      sys::path::extension(Path));
}

/// Drops "env", the variables that are set, and CMake's runner of linters.
static Words withoutPrelude(Words Step) {
  if (is_contained(Step.take_front(3), "__run_co_compile"))
    Step = Step.drop_until([](StringRef Word) { return Word == "--"; });
  else if (Step.size() > 2 && Step[1] == "-E" && Step[2] == "env")
    Step = Step.drop_front(2);
  return Step.drop_while([](StringRef Word) {
    const size_t Equals = Word.find('=');
    return Word == "--" || sys::path::filename(Word) == "env" ||
           (Equals < Word.find_first_of("/-"));
  });
}

static bool compiles(Words Step, StringRef File) {
  bool IsGiven = false;
  for (size_t I = 1; I < Step.size(); ++I)
    IsGiven |= Step[I - 1] != "-include" &&
               sys::path::filename(Step[I]) == sys::path::filename(File);
  const bool AsksToCompile = any_of(Step, [](StringRef Word) {
    return Word == "-c" || Word == "/c" || Word.starts_with("-x");
  });
  // The first word may be a launcher.
  const bool IsCompiler = any_of(Step.take_front(2), [](StringRef Word) {
    const StringRef Name = sys::path::filename(Word);
    return Name.contains("++") || Name.contains("clang") ||
           (Name.contains("cc") && !hasSourceExtension(Name));
  });
  return IsGiven && (AsksToCompile || (IsCompiler && hasSourceExtension(File)));
}

static std::optional<CompileCommand> compileStepOf(CompileCommand Command) {
  for (Words Rest = Command.CommandLine; !Rest.empty();) {
    const Words Whole = Rest.take_until(
        [](StringRef Word) { return Word == "&&" || Word == ";"; });
    Rest = Rest.drop_front(std::min(Whole.size() + 1, Rest.size()));
    const Words Step = withoutPrelude(Whole);
    if (Step.size() == 2 && Step[0] == "cd") {
      SmallString<256> Folder(
          sys::path::is_relative(Step[1]) ? Command.Directory : "");
      sys::path::append(Folder, Step[1]);
      Command.Directory = std::string(Folder);
    } else if (compiles(Step, Command.Filename)) {
      Command.CommandLine = Step.vec();
      return Command;
    }
  }
  return std::nullopt;
}

namespace {

class CompileSteps : public CompilationDatabase {
public:
  explicit CompileSteps(std::unique_ptr<CompilationDatabase> Listed)
      : Listed(std::move(Listed)), Files(this->Listed->getAllFiles()) {
    erase_if(Files, [&](StringRef File) {
      return !hasSourceExtension(File) && stepsFor(File).empty();
    });
  }

  std::vector<CompileCommand>
  getCompileCommands(StringRef File) const override {
    std::vector<CompileCommand> Steps = stepsFor(File);
    if (Steps.empty() && hasSourceExtension(File))
      return Listed->getCompileCommands(File);
    return Steps;
  }

  std::vector<std::string> getAllFiles() const override { return Files; }

private:
  std::vector<CompileCommand> stepsFor(StringRef File) const {
    std::vector<CompileCommand> Steps;
    for (CompileCommand &Command : Listed->getCompileCommands(File))
      if (std::optional<CompileCommand> Step =
              compileStepOf(std::move(Command)))
        Steps.push_back(std::move(*Step));
    return Steps;
  }

  std::unique_ptr<CompilationDatabase> Listed;
  std::vector<std::string> Files;
};

} // namespace

std::unique_ptr<CompilationDatabase>
tensorlife::onlyCompileSteps(std::unique_ptr<CompilationDatabase> Listed) {
  return std::make_unique<CompileSteps>(std::move(Listed));
}
