//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The names of the libraries whose frames a report passes over.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Libraries.h"
#include "runtime/CommandLine.h"
#include "tools/trace/Support.h"

using namespace tensorlife;
using namespace tensorlife::trace;

// clang-format off
constexpr std::string_view NvidiaNames[] = {
    // CUDA.
    "libcuda", "libcudadebugger", "libcudart", "libcublas", "libcublasLt",
    "libcufft", "libcufftw", "libcufile", "libcupti", "libcurand",
    "libcusolver", "libcusolverMg", "libcusparse", "libcusparseLt", "libnccl",
    "libnvblas", "libnvcuvid", "libnvfatbin", "libnvJitLink", "libnvjpeg",
    "libnvrtc", "libnvshmem_host", "libnvToolsExt", "libnvvm", "libnvinfer",
    "libnvinfer_dispatch", "libnvinfer_lean", "libnvinfer_plugin",
    "libnvonnxparser",
    // cuDNN.
    "libcudnn", "libcudnn_adv", "libcudnn_adv_infer", "libcudnn_adv_train",
    "libcudnn_cnn", "libcudnn_cnn_infer", "libcudnn_cnn_train",
    "libcudnn_engines_precompiled", "libcudnn_engines_runtime_compiled",
    "libcudnn_graph", "libcudnn_heuristic", "libcudnn_ops",
    "libcudnn_ops_infer", "libcudnn_ops_train"};
constexpr std::string_view OtherNames[] = {
    // libtorch.
    "libtorch", "libtorch_cpu", "libtorch_cuda", "libtorch_cuda_cpp",
    "libtorch_cuda_cu", "libtorch_cuda_linalg", "libtorch_global_deps",
    "libtorch_hip", "libtorch_nvshmem", "libtorch_python", "libtorch_xpu",
    "libc10", "libc10_cuda", "libc10_hip", "libc10_xpu", "libcaffe2_nvrtc",
    "libshm",
    // Mathematics and threads.
    "libdnnl", "libmkldnn", "libmkl_avx2", "libmkl_avx512", "libmkl_core",
    "libmkl_def", "libmkl_gnu_thread", "libmkl_intel_ilp64",
    "libmkl_intel_lp64", "libmkl_intel_thread", "libmkl_rt",
    "libmkl_sequential", "libgomp", "libiomp5", "libomp",
    // The system.
    "libasan", "libc", "libc++", "libc++abi", "libffi", "libgcc_s",
    "libpthread", "libstdc++", "libtsan", "ld", "ld-linux-aarch64",
    "ld-linux-x86-64", "linux-vdso",
    "libtensorlife-rt"};
// clang-format on

std::string_view trace::libraryName(std::string_view Path) {
  std::string_view Name = fileNameOf(Path);
  Name = Name.substr(0, Name.find(".so"));
  size_t Dash = Name.rfind('-');
  if (Dash == std::string_view::npos)
    return Name;
  std::string_view Tail = Name.substr(Dash + 1);
  auto ConsistsOf = [&](std::string_view Letters) {
    return Tail.find_first_not_of(Letters) == std::string_view::npos;
  };
  bool IsChecksum = Tail.size() == 8 && ConsistsOf("0123456789abcdef");
  // As in glibc's libc-2.31.so.
  bool IsVersion = contains(Tail, ".") && ConsistsOf("0123456789.");
  return IsChecksum || IsVersion ? Name.substr(0, Dash) : Name;
}

bool trace::isInstalledPython(std::string_view Path) {
  constexpr std::string_view Folders[] = {"/site-packages/", "/dist-packages/",
                                          "/lib/python3.", "/lib/python3/",
                                          "/lib64/python3."};
  return anyOf(Folders, [&](auto Folder) { return contains(Path, Folder); });
}

bool trace::isPackageSource(std::string_view Path) {
  return contains(Path, "-packages/") && !contains(Path, "-packages/torch/");
}

bool trace::isInterpreter(std::string_view Path) {
  std::string_view Name = libraryName(Path);
  return isPythonProgram(Name.substr(startsWith(Name, "lib") ? 3 : 0));
}

bool trace::isNvidiaModule(std::string_view Path) {
  std::string_view Name = libraryName(Path);
  // The driver's parts are too many to list, and bear its maker's name.
  return startsWith(Name, "libnvidia-") ||
         anyOf(NvidiaNames, [&](auto Known) { return Name == Known; });
}

bool trace::isLibraryModule(std::string_view Path) {
  std::string_view Name = libraryName(Path);
  return Path.empty() || isInstalledPython(Path) || isInterpreter(Path) ||
         isNvidiaModule(Path) ||
         anyOf(OtherNames, [&](auto Known) { return Name == Known; });
}
