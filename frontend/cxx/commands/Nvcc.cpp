//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Keeps those of nvcc's options that change what the host code means.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/Nvcc.h"
#include "frontend/cxx/commands/NvccMacros.h"
#include "support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace tensorlife;

namespace {

enum class Meaning {
  None,
  Joined,       ///< Clang takes the value right after the flag.
  JoinedList,   ///< The same, once for each item between commas.
  SeparateList, ///< Clang takes each item as a word of its own.
  HostFlags,
  OptionsFile,
  Language
};

/// An option of nvcc's that takes a value.
struct ValueOption {
  StringLiteral Short, Long;
  Meaning Is = Meaning::None;
  StringLiteral ForClang = "";
};

class Translator {
public:
  explicit Translator(StringRef Directory) : Directory(Directory) {}

  Error add(ArrayRef<std::string> Words, unsigned Depth = 0);

  std::vector<std::string> Flags;
  std::string Language;
  /// The words that mean nothing to Clang.
  std::vector<std::string> Others;

private:
  Error addOption(const ValueOption &Option, StringRef Value, unsigned Depth);

  StringRef Directory;
};

} // namespace

/// Options with no meaning are listed if their value could pass for a flag, or
/// their name for one of the single letters with a value attached.
static constexpr ValueOption ValueOptions[] = {
    {"-D", "--define-macro", Meaning::JoinedList, "-D"},
    {"-U", "--undefine-macro", Meaning::JoinedList, "-U"},
    {"-I", "--include-path", Meaning::JoinedList, "-I"},
    {"-isystem", "--system-include", Meaning::SeparateList, "-isystem"},
    {"-include", "--pre-include", Meaning::SeparateList, "-include"},
    {"-O", "--optimize", Meaning::Joined, "-O"},
    {"-std", "--std", Meaning::Joined, "-std="},
    {"-ftemplate-depth", "--ftemplate-depth", Meaning::Joined,
     "-ftemplate-depth="},
    {"-Xcompiler", "--compiler-options", Meaning::HostFlags},
    {"-optf", "--options-file", Meaning::OptionsFile},
    {"-x", "--x", Meaning::Language},
    {"-Ofc", "--Ofast-compile"},
    {"-Xarchive", "--archive-options"},
    {"-Xcicc", "--cicc-options"},
    {"-Xcudafe", "--cudafe-options"},
    {"-Xfatbin", "--fatbin-options"},
    {"-Xlinker", "--linker-options"},
    {"-Xnvlink", "--nvlink-options"},
    {"-Xptxas", "--ptxas-options"}};

static std::vector<std::string> splitWords(StringRef Text) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

/// Splits at the commas that no backslash or pair of quotes protects.
static std::vector<std::string> splitList(StringRef List) {
  std::vector<std::string> Items(1);
  bool IsQuoted = false;
  for (; !List.empty(); List = List.drop_front()) {
    if (List.starts_with("\\,")) {
      List = List.drop_front();
    } else if (List.front() == ',' && !IsQuoted) {
      Items.emplace_back();
      continue;
    }
    IsQuoted ^= List.front() == '"';
    Items.back() += List.front();
  }
  erase(Items, "");
  return Items;
}

/// Takes an option and its value off \p Words, if one comes first.
static const ValueOption *takeOption(ArrayRef<std::string> &Words,
                                     StringRef &Value) {
  const StringRef Word = Words.front();
  const auto [Name, Attached] = Word.split('=');
  for (const ValueOption &Option : ValueOptions) {
    if (Name != Option.Short && Name != Option.Long)
      continue;
    const bool IsSeparate = Name == Word && Words.size() > 1;
    Value = IsSeparate ? StringRef(Words[1]) : Attached;
    Words = Words.drop_front(IsSeparate ? 2 : 1);
    return &Option;
  }
  for (const ValueOption &Option : ValueOptions) {
    if (Option.Short.size() != 2 || !Word.starts_with(Option.Short))
      continue;
    Value = Word.drop_front(2);
    Words = Words.drop_front();
    return &Option;
  }
  return nullptr;
}

/// Whether nvcc would hand \p Word to the host compiler as unknown.
static bool isHostFlag(StringRef Word) {
  return Word.starts_with("-fPI") || Word.starts_with("-fpi") ||
         Word.starts_with("-fopenmp") || Word.starts_with("-march=") ||
         Word.starts_with("-mavx") || Word == "-pthread";
}

Error Translator::addOption(const ValueOption &Option, StringRef Value,
                            unsigned Depth) {
  switch (Option.Is) {
  case Meaning::None:
    break;
  case Meaning::Joined:
    Flags.push_back((Option.ForClang + Value).str());
    break;
  case Meaning::JoinedList:
    for (const std::string &Item : splitList(Value))
      Flags.push_back(Option.ForClang.str() + Item);
    break;
  case Meaning::SeparateList:
    for (const std::string &Item : splitList(Value))
      Flags.insert(Flags.end(), {Option.ForClang.str(), Item});
    break;
  case Meaning::HostFlags:
    // nvcc runs the host compiler through a shell.
    for (const std::string &Item : splitList(Value))
      for (const std::string &Word : splitWords(Item))
        append_range(Flags, splitWords(Word));
    break;
  case Meaning::OptionsFile:
    for (const std::string &Item : splitList(Value)) {
      SmallString<256> Path(sys::path::is_relative(Item) ? Directory : "");
      sys::path::append(Path, Item);
      constexpr unsigned MaxDepth = 16;
      if (Depth == MaxDepth)
        return createStringError("the options file '" + Path +
                                 "' includes itself; correct it");
      Expected<std::string> Text = readTextFile(Path);
      if (!Text)
        return Text.takeError();
      if (Error E = add(splitWords(*Text), Depth + 1))
        return E;
    }
    break;
  case Meaning::Language:
    Language = Value;
    break;
  }
  return Error::success();
}

Error Translator::add(ArrayRef<std::string> Words, unsigned Depth) {
  while (!Words.empty()) {
    StringRef Value;
    if (const ValueOption *Option = takeOption(Words, Value)) {
      if (Error E = addOption(*Option, Value, Depth))
        return E;
      continue;
    }
    if (isHostFlag(Words.front()))
      Flags.push_back(Words.front());
    else
      Others.push_back(Words.front());
    Words = Words.drop_front();
  }
  return Error::success();
}

bool tensorlife::isNvcc(StringRef Program) {
  return sys::path::stem(Program) == "nvcc";
}

/// Returns the toolkit that \p Hint is, or is the nvcc of.
static std::optional<std::string> toolkitAt(StringRef Hint) {
  SmallString<256> Root;
  if (Hint.empty() || sys::fs::real_path(Hint, Root))
    return std::nullopt;
  if (!sys::fs::is_directory(Root))
    Root.truncate(sys::path::parent_path(sys::path::parent_path(Root)).size());
  if (!sys::fs::exists(Root + "/include/cuda_runtime.h"))
    return std::nullopt;
  return std::string(Root);
}

std::optional<std::string> tensorlife::findToolkit(StringRef Hint) {
  if (std::optional<std::string> Root = toolkitAt(Hint))
    return Root;
  for (const StringRef Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (auto Root = toolkitAt(sys::Process::GetEnv(Variable).value_or("")))
      return Root;
  if (const ErrorOr<std::string> OnPath = sys::findProgramByName("nvcc"))
    if (std::optional<std::string> Root = toolkitAt(*OnPath))
      return Root;
  return toolkitAt("/usr/local/cuda");
}

/// CUDA 13 moved Thrust, CUB and libcu++ to a folder that only nvcc knows of.
/// libtorch's headers include Thrust whenever they are compiled as CUDA.
static void addCoreLibraries(const std::string &Root,
                             std::vector<std::string> &Flags) {
  if (const std::string Core = Root + "/include/cccl"; sys::fs::exists(Core))
    Flags.insert(Flags.end(), {"-isystem", Core});
}

Expected<std::vector<std::string>>
tensorlife::hostOnlyFlags(StringRef Toolkit) {
  const std::optional<std::string> Root = findToolkit(Toolkit);
  if (!Root)
    return createStringError("no CUDA toolkit was found; set CUDA_HOME to the "
                             "folder that holds include/cuda_runtime.h");
  std::vector<std::string> Flags{"--cuda-host-only", "--cuda-path=" + *Root,
                                 "-nocudalib", "--no-cuda-version-check",
                                 "-fuse-cuid=none"};
  addCoreLibraries(*Root, Flags);
  return Flags;
}

Expected<std::vector<std::string>>
tensorlife::translateNvcc(ArrayRef<std::string> Command, StringRef Directory,
                          StringRef File) {
  Translator Options(Directory);
  if (Error E = Options.add(Command.drop_front()))
    return E;

  std::vector<std::string> Result{"clang++"};
  append_range(Result, Options.Flags);
  // A header borrows a source's command, with Clang's name for the language.
  const bool IsCuda = Options.Language.empty()
                          ? File.ends_with(".cu") || File.ends_with(".cuh")
                          : StringRef(Options.Language).starts_with("cu");
  const std::optional<std::string> Root = findToolkit(Command.front());
  if (IsCuda) {
    Expected<std::vector<std::string>> Flags = hostOnlyFlags(Command.front());
    if (!Flags)
      return Flags.takeError();
    append_range(Result, *Flags);
  } else if (Root) {
    Result.insert(Result.end(), {"-isystem", *Root + "/include"});
    addCoreLibraries(*Root, Result);
  }
  if (Root)
    append_range(Result, nvccMacros(*Root, Options.Others));
  Result.insert(Result.end(), {IsCuda ? "-xcuda" : "-xc++", "-c", File.str()});
  return Result;
}
