//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Searches for libtorch, CUDA and Python.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/Libraries.h"
#include "frontend/cxx/commands/Nvcc.h"
#include "support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral Frontend = "/include/torch/csrc/api/include";
static constexpr StringLiteral SystemFolders[] = {"/usr/local/include",
                                                  "/usr/include"};

/// Accepts what people give CMake too, which may end in share/cmake/Torch.
static std::string torchAt(StringRef Hint) {
  SmallString<256> Real;
  if (Hint.empty() || sys::fs::real_path(Hint, Real, /*expand_tilde=*/true))
    return {};
  StringRef Folder = Real;
  for (const StringRef Below : {"/Torch", "/cmake", "/share", "/include"})
    Folder.consume_back(Below);
  return sys::fs::exists(Folder + Frontend + "/torch/torch.h") ? Folder.str()
                                                               : "";
}

/// Returns the include folder of the Python on the path, and its torch.
static std::pair<std::string, std::string> askPython() {
  // The current folder is the project's, and none of that may be imported.
  static constexpr StringLiteral Script =
      "import sys\n"
      "sys.path[:] = filter(None, sys.path)\n"
      "import importlib.util, os, sysconfig\n"
      "print(sysconfig.get_path('include'))\n"
      "print(os.path.dirname(importlib.util.find_spec('torch').origin))\n";
  ErrorOr<std::string> Python = sys::findProgramByName("python3");
  SmallString<128> Answer;
  if (!Python || sys::fs::createTemporaryFile("tensorlife", "txt", Answer))
    return {};
  const FileRemover Remover(Answer);
  constexpr unsigned Seconds = 20;
  sys::ExecuteAndWait(*Python, {*Python, "-c", Script}, std::nullopt,
                      {StringRef(), Answer.str(), StringRef()}, Seconds);
  const std::string Text =
      expectedToOptional(readTextFile(Answer)).value_or("");
  const auto [Headers, Torch] = StringRef(Text).split('\n');
  return {Headers.str(), Torch.rtrim('\n').str()};
}

static Expected<std::string> findTorch(StringRef Given, StringRef OfPython,
                                       StringRef Root) {
  const std::string Variable = sys::Process::GetEnv("TORCH_DIR").value_or("");
  if (const StringRef Chosen = Given.empty() ? Variable : Given;
      !Chosen.empty()) {
    if (std::string Torch = torchAt(Chosen); !Torch.empty())
      return Torch;
    return createStringError(Twine(Given.empty() ? "TORCH_DIR" : "--torch") +
                             " names '" + Chosen +
                             "', which holds no libtorch; name the folder "
                             "with include/ and lib/");
  }
  const std::string Unpacked = (Root + "/libtorch").str();
  const StringRef Hints[] = {
      OfPython,        Unpacked,    "/usr/local", "/usr", "/usr/local/libtorch",
      "/opt/libtorch", "~/libtorch"};
  for (const StringRef Hint : Hints)
    if (std::string Torch = torchAt(Hint); !Torch.empty())
      return Torch;
  return "";
}

/// One \p Part of the version of the libtorch in \p Torch, or nothing.
static std::string versionOf(StringRef Torch, StringRef Part) {
  for (const std::string &Header :
       {(Torch + Frontend + "/torch/version.h").str(),
        (Torch + "/include/torch/headeronly/version.h").str()}) {
    const std::string Text =
        expectedToOptional(readTextFile(Header)).value_or("");
    if (const StringRef Number =
            StringRef(Text)
                .split(("#define TORCH_VERSION_" + Part + " ").str())
                .second.take_while(isDigit);
        !Number.empty())
      return Number.str();
  }
  return {};
}

std::string Libraries::describeTorch() const {
  if (Torch.empty())
    return {};
  const std::string Major = versionOf(Torch, "MAJOR");
  return "libtorch " +
         (Major.empty() ? "" : Major + "." + versionOf(Torch, "MINOR") + " ") +
         "in " + Torch;
}

Expected<Libraries> Libraries::find(StringRef GivenTorch, StringRef Root) {
  const auto [PythonHeaders, PythonTorch] = askPython();
  Libraries Found;
  if (Error E = findTorch(GivenTorch, PythonTorch, Root).moveInto(Found.Torch))
    return E;

  std::vector<std::string> Folders;
  if (!Found.Torch.empty()) {
    Folders = {Found.Torch + "/include", (Found.Torch + Frontend).str()};
    // Clang rejects libtorch 1 in C++20.
    if (versionOf(Found.Torch, "MAJOR") == "1")
      Found.Standard = "-std=gnu++17";
  }
  if (const std::optional<std::string> Cuda = findToolkit({}))
    Folders.insert(Folders.end(),
                   {*Cuda + "/include", *Cuda + "/include/cccl"});
  Folders.push_back(PythonHeaders);
  // Debian puts Eigen and OpenCV where only their CMake packages look.
  Folders.insert(Folders.end(),
                 {"/usr/include/eigen3", "/usr/include/opencv4"});
  // Naming a default folder again breaks the standard library's #include_next.
  copy_if(Folders, std::back_inserter(Found.IncludeFolders),
          [](StringRef Folder) {
            return sys::fs::is_directory(Folder) &&
                   !is_contained(SystemFolders, Folder);
          });
  return Found;
}

bool Libraries::provide(StringRef Header) const {
  auto Holds = [&](StringRef Folder) {
    return sys::fs::is_regular_file(Folder + "/" + Header);
  };
  // The C++ library's headers have neither a folder nor an extension.
  return Header.find_first_of("./") == StringRef::npos ||
         any_of(IncludeFolders, Holds) || any_of(SystemFolders, Holds);
}
