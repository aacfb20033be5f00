//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Rewrites what other compilers, launchers and build systems put in commands.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/ClangCommand.h"
#include "frontend/cxx/commands/Nvcc.h"
#include "support/Installation.h"
#include "clang/Tooling/ArgumentsAdjusters.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

using Words = std::vector<std::string>;

/// Returns what the last -x names, or nothing.
static StringRef explicitLanguage(ArrayRef<std::string> Command) {
  StringRef Language;
  for (size_t I = 1; I < Command.size(); ++I) {
    StringRef Word = Command[I];
    if (Word == "-x" && I + 1 < Command.size())
      Language = Command[++I];
    else if (Word.consume_front("-x"))
      Language = Word.ltrim('=');
  }
  return Language;
}

bool tensorlife::compilesCxx(const CompileCommand &Command) {
  if (const StringRef Language = explicitLanguage(Command.CommandLine);
      !Language.empty())
    return Language.contains("c++") || Language.starts_with("cu");
  const std::string Extension = sys::path::extension(Command.Filename).lower();
  if (StringRef(Command.Filename).ends_with(".c"))
    return !Command.CommandLine.empty() &&
           sys::path::filename(Command.CommandLine.front()).contains("++");
  return !is_contained({".s", ".asm", ".f", ".for", ".f77", ".f90", ".f95",
                        ".f03", ".f08", ".cuf", ".m", ".rc", ".swift", ".ispc",
                        ".o", ".a"},
                       Extension);
}

static void dropLaunchers(Words &Command) {
  while (Command.size() > 1 && !StringRef(Command[1]).starts_with("-") &&
         is_contained({"ccache", "sccache", "distcc", "icecc", "buildcache"},
                      sys::path::stem(Command.front())))
    Command.erase(Command.begin());
}

/// A build's precompiled header is for another compiler, or is not built yet.
/// The header that it was made from says the same.
static Words withoutPrecompiledHeaders(ArrayRef<std::string> Command) {
  const bool NamesHeader = is_contained(Command, "-include");
  Words Result;
  for (size_t I = 0; I != Command.size(); ++I) {
    const bool IsForFrontend = I && Command[I - 1] == "-Xclang";
    if (Command[I] == "-include-pch" && IsForFrontend && NamesHeader &&
        I + 2 < Command.size()) {
      Result.pop_back();
      I += 2;
    } else if (Command[I] == "-include" && !IsForFrontend &&
               I + 1 < Command.size()) {
      // The driver would replace the header by a ".gch" that lies beside it.
      Result.insert(Result.end(),
                    {"-Xclang", "-include", "-Xclang", Command[++I]});
    } else {
      Result.push_back(Command[I]);
    }
  }
  return Result;
}

/// Whether \p Folder holds libtorch, CUDA or Python, and \p File is no part of
/// that.
static bool isLibraryFolder(StringRef Folder, const CompileCommand &Command) {
  SmallString<256> Path(sys::path::is_relative(Folder) ? Command.Directory
                                                       : "");
  sys::path::append(Path, Folder);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  if (StringRef(Command.Filename).starts_with((Path + "/").str()))
    return false;
  // Generated headers, which tell an installed libtorch from its sources.
  static constexpr StringLiteral Landmarks[] = {
      "ATen/Functions.h", "torch/version.h", "cuda_runtime_api.h",
      "thrust/version.h", "pyconfig.h"};
  return any_of(Landmarks, [&](StringRef Landmark) {
    return sys::fs::exists(Path + "/" + Landmark);
  });
}

/// PyTorch's extension builder names these folders with -I, which would make
/// their headers the user's code.
static Words withSystemLibraries(ArrayRef<std::string> Command,
                                 const CompileCommand &Original) {
  Words Result;
  for (size_t I = 0; I != Command.size(); ++I) {
    StringRef Folder = Command[I];
    if (!Folder.consume_front("-I") || (I && Command[I - 1] == "-Xclang")) {
      Result.push_back(Command[I]);
      continue;
    }
    if (Folder.empty() && I + 1 < Command.size())
      Folder = Command[++I];
    // Naming a default folder as a system one would move it up the search.
    if (Folder.rtrim('/') != "/usr/include" &&
        isLibraryFolder(Folder, Original))
      Result.insert(Result.end(), {"-isystem", Folder.str()});
    else
      Result.push_back(("-I" + Folder).str());
  }
  return Result;
}

/// Completes a command that is already meant for Clang's CUDA mode.
static Error addCudaFlags(Words &Command) {
  StringRef Toolkit;
  for (StringRef Word : Command) {
    if (Word == "-nocudainc" || Word == "-nogpuinc")
      return Error::success();
    if (Word.consume_front("--cuda-path="))
      Toolkit = Word;
  }
  Expected<Words> Flags = hostOnlyFlags(Toolkit);
  if (!Flags)
    return Flags.takeError();
  Command.insert(find(Command, "--"), Flags->begin(), Flags->end());
  return Error::success();
}

Expected<Words> tensorlife::toClangCommand(const CompileCommand &Original) {
  Words Command = Original.CommandLine;
  dropLaunchers(Command);
  const StringRef File = Original.Filename;
  if (isNvcc(Command.front())) {
    if (Error E =
            translateNvcc(Command, Original.Directory, File).moveInto(Command))
      return E;
  } else if (const StringRef Language = explicitLanguage(Command);
             Language.empty() ? File.ends_with(".cu") : Language == "cuda") {
    if (Error E = addCudaFlags(Command))
      return E;
  }

  // Stand-ins for headers that Clang or the system may lack.
  static const std::string StandIns = "-idirafter" + sharedFile("include");
  Command.insert(find(Command, "--"), StandIns);
  for (const ArgumentsAdjuster &Adjust :
       {getClangStripOutputAdjuster(), getClangStripDependencyFileAdjuster(),
        getStripPluginsAdjuster(), getClangSyntaxOnlyAdjuster()})
    Command = Adjust(Command, File);
  return withSystemLibraries(withoutPrecompiledHeaders(Command), Original);
}
