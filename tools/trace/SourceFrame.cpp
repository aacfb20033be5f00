//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells the program's own frames from those of libraries.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/SourceFrame.h"
#include "tools/trace/Libraries.h"
#include "tools/trace/Support.h"
#include <cstdlib>
#include <cxxabi.h>
#include <filesystem>
#include <memory>

using namespace tensorlife;
using namespace tensorlife::trace;

std::string SourceFrame::location() const {
  if (File.empty())
    return printable(Module.empty() ? "?" : fileNameOf(Module)) + '+' +
           formatHex(Address);
  static const std::string Here = [] {
    std::error_code Ignored;
    return std::filesystem::current_path(Ignored).string() + '/';
  }();
  size_t Skipped = Here.size() > 1 && startsWith(File, Here) ? Here.size() : 0;
  return printable(File.substr(Skipped)) + ':' + std::to_string(Line);
}

/// Whether a function is one through which a statically linked CUDA runtime
/// reaches the shim.
static bool isCudaRuntime(std::string_view Name) {
  constexpr std::string_view Functions[] = {"cudaDeviceReset",
                                            "cudaFree",
                                            "cudaFreeAsync",
                                            "cudaFreeHost",
                                            "cudaHostAlloc",
                                            "cudaMalloc",
                                            "cudaMalloc3D",
                                            "cudaMallocAsync",
                                            "cudaMallocFromPoolAsync",
                                            "cudaMallocHost",
                                            "cudaMallocManaged",
                                            "cudaMallocPitch",
                                            "cudaMemcpy",
                                            "cudaMemcpyAsync",
                                            "cudaMemcpyFromSymbol",
                                            "cudaMemcpyFromSymbolAsync",
                                            "cudaMemcpyToSymbol",
                                            "cudaMemcpyToSymbolAsync",
                                            "cudaMemset",
                                            "cudaMemsetAsync"};
  if (endsWith(Name, "_ptds") || endsWith(Name, "_ptsz"))
    Name = Name.substr(0, Name.rfind('_'));
  return anyOf(Functions, [&](auto Each) { return Name == Each; });
}

bool trace::isUserCode(const SourceFrame &Frame) {
  if (Frame.Module.empty())
    return !Frame.File.empty() && !isInstalledPython(Frame.File) &&
           !startsWith(Frame.File, "<frozen ") &&
           !startsWith(Frame.File, "<eval_with_key>") &&
           !contains(Frame.File, "/torchinductor_");

  constexpr std::string_view Headers[] = {
      "/include/ATen/",     "/include/c10/",           "/include/torch/",
      "/include/c++/",      "/include/cccl/",          "/include/cuda/std/",
      "/include/cuda/__",   "/include/cuda_runtime.h", "/include/thrust/",
      "/include/pybind11/", "/include/tensorlife/"};
  constexpr std::string_view Functions[] = {
      "at::",     "c10::",       "c10d::",   "torch::",    "caffe2::",
      "std::",    "__gnu_cxx::", "thrust::", "pybind11::", "libcudart_static",
      "__cudart", "cudart::"};
  bool IsCuda = Frame.File.empty() && isCudaRuntime(Frame.Function);
  return !isLibraryModule(Frame.Module) && !IsCuda &&
         Frame.Function != "_start" &&
         !startsWith(Frame.File, "/usr/include/") &&
         !anyOf(Headers,
                [&](auto Part) { return contains(Frame.File, Part); }) &&
         !anyOf(Functions,
                [&](auto Start) { return startsWith(Frame.Function, Start); });
}

/// Drops the return type, and whatever is in brackets.
static std::string withoutTypes(std::string_view Rest) {
  constexpr std::string_view Anonymous = "(anonymous namespace)::";
  std::string Name;
  for (int Depth = 0; !Rest.empty();) {
    size_t Length = 1;
    if (startsWith(Rest, Anonymous)) {
      Length = Anonymous.size();
    } else if (Depth == 0 && endsWith(Name, "operator")) {
      Length = startsWith(Rest, "()")
                   ? 2
                   : std::min(Rest.find_first_of("( ", 1), Rest.size());
      Name += Rest.substr(0, Length);
      if (startsWith(Rest.substr(Length), " <"))
        ++Length;
    } else if (Rest[0] == '<' || Rest[0] == '(' || Rest[0] == '[') {
      ++Depth;
    } else if (Rest[0] == '>' || Rest[0] == ')' || Rest[0] == ']') {
      --Depth;
    } else if (Depth == 0 && Rest[0] == ' ') {
      if (startsWith(Rest, " const"))
        Length = 6;
      else if (!startsWith(Rest, " [") && !startsWith(Rest, " &"))
        Name.clear();
    } else if (Depth == 0 && Rest[0] != '&') {
      Name += Rest[0];
    }
    Rest.remove_prefix(Length);
  }
  return Name;
}

std::string trace::functionName(const char *Symbol) {
  if (!startsWith(Symbol, "_Z"))
    return Symbol;
  std::unique_ptr<char, void (*)(void *)> Demangled(
      abi::__cxa_demangle(Symbol, nullptr, nullptr, nullptr), free);
  return Demangled ? withoutTypes(Demangled.get()) : Symbol;
}
