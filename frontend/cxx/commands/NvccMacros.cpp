//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads the toolkit's version from its files, since a database must not get a
/// program run, and the rest from the options.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/NvccMacros.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"
#include <set>

using namespace llvm;

namespace {

struct Version {
  unsigned Major = 0, Minor = 0, Build = 0;
};

struct Switch {
  StringLiteral Option, Macro;
};

} // namespace

/// Options have one dash here, and their value after "=".
static constexpr Switch Switches[] = {
    {"-extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"},
    {"-expt-extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"},
    {"-expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"},
    {"-rdc=true", "__CUDACC_RDC__"},
    {"-relocatable-device-code=true", "__CUDACC_RDC__"},
    {"-dc", "__CUDACC_RDC__"},
    {"-device-c", "__CUDACC_RDC__"},
    {"-ewp", "__CUDACC_EWP__"},
    {"-extensible-whole-program", "__CUDACC_EWP__"},
    {"-G", "__CUDACC_DEBUG__"},
    {"-device-debug", "__CUDACC_DEBUG__"},
    {"-default-stream=per-thread", "CUDA_API_PER_THREAD_DEFAULT_STREAM"}};

/// libcu++ asks nvcc these of a lambda. To Clang it is an ordinary one.
static constexpr StringLiteral LambdaTraits[] = {
    "__nv_is_extended_device_lambda_closure_type",
    "__nv_is_extended_device_lambda_with_preserved_return_type",
    "__nv_is_extended_host_device_lambda_closure_type"};

/// The number that follows \p Label in the file at \p Path, or zero.
static unsigned numberAfter(StringRef Label, const Twine &Path) {
  unsigned Number = 0;
  if (const auto File = MemoryBuffer::getFile(Path))
    (*File)->getBuffer().split(Label).second.ltrim().consumeInteger(10, Number);
  return Number;
}

static Version versionOf(StringRef Root) {
  // The language server asks from several threads.
  static thread_local StringMap<Version> Known;
  const auto [Entry, IsNew] = Known.try_emplace(Root);
  if (IsNew) {
    const unsigned Runtime = numberAfter("#define CUDART_VERSION",
                                         Root + "/include/cuda_runtime_api.h");
    Entry->second = {Runtime / 1000, Runtime % 1000 / 10,
                     numberAfter("__CUDACC_VER_BUILD__=", Root + "/bin/nvcc")};
  }
  return Entry->second;
}

/// Each option with one dash, and again with the next word as its value.
static std::vector<std::string> spellingsOf(ArrayRef<std::string> Options) {
  std::vector<std::string> All;
  for (const auto &[Index, Word] : enumerate(Options)) {
    if (!StringRef(Word).starts_with("-"))
      continue;
    const std::string Option = "-" + StringRef(Word).ltrim('-').str();
    All.push_back(Option);
    if (Index + 1 != Options.size())
      All.push_back(Option + "=" + Options[Index + 1]);
  }
  return All;
}

/// Where the options name none by number, nvcc's default stands in.
static std::string architectures(ArrayRef<std::string> Options, Version Of) {
  std::set<unsigned> Numbers;
  for (const StringRef Option : Options) {
    auto [Name, Value] = Option.split('=');
    if (Name == "-gencode" || Name == "-generate-code")
      Value = Value.split("arch=").second;
    else if (Name != "-arch" && Name != "-gpu-architecture")
      continue;
    if (unsigned Number = 0;
        !Value.split('_').second.consumeInteger(10, Number))
      Numbers.insert(Number * 10);
  }
  if (Numbers.empty())
    return Of.Major >= 13 ? "750" : "520";
  return join(map_range(Numbers, [](unsigned N) { return utostr(N); }), ",");
}

std::vector<std::string> tensorlife::nvccMacros(StringRef Root,
                                                ArrayRef<std::string> Options) {
  const Version Of = versionOf(Root);
  const std::vector<std::string> Given = spellingsOf(Options);
  std::vector<std::string> Flags{"-D__NVCC__",
                                 "-D__NVCC_DIAG_PRAGMA_SUPPORT__",
                                 "-D__CUDACC_VER_MAJOR__=" + utostr(Of.Major),
                                 "-D__CUDACC_VER_MINOR__=" + utostr(Of.Minor),
                                 "-D__CUDACC_VER_BUILD__=" + utostr(Of.Build),
                                 "-D__CUDA_API_VER_MAJOR__=" + utostr(Of.Major),
                                 "-D__CUDA_API_VER_MINOR__=" + utostr(Of.Minor),
                                 "-D__CUDA_ARCH_LIST__=" +
                                     architectures(Given, Of)};
  for (const auto &[Option, Macro] : Switches)
    if (is_contained(Given, Option))
      Flags.push_back("-D" + Macro.str());
  for (const StringRef Trait : LambdaTraits)
    Flags.push_back("-D" + Trait.str() + "(...)=false");
  return Flags;
}
