//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The tables of allocators and borrowers.
///
//===----------------------------------------------------------------------===//

#include "matchers/Allocators.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace tensorlife {

static constexpr Allocator Allocators[] = {
    {"cudaMalloc", 1},
    {"cudaMallocManaged", 1},
    {"cudaMallocAsync", 1},
    {"cudaMallocFromPoolAsync", 1},
    {"cudaMallocPitch", std::nullopt},
    {"cudaMallocArray", std::nullopt},
    {"cudaMalloc3DArray", std::nullopt},
    {"cudaMallocMipmappedArray", std::nullopt},
    {"cudaMallocHost", 1, /*IsPinned=*/true},
    {"cudaHostAlloc", 1, /*IsPinned=*/true},
    {"cuMemAlloc", 1},
    {"cuMemAllocManaged", 1},
    {"cuMemAllocAsync", 1},
    {"cuMemAllocFromPoolAsync", 1},
    {"cuMemAllocPitch", std::nullopt},
    {"cuArrayCreate", std::nullopt},
    {"cuArray3DCreate", std::nullopt},
    {"cuMipmappedArrayCreate", std::nullopt},
    {"cuMemAllocHost", 1, /*IsPinned=*/true},
    {"cuMemHostAlloc", 1, /*IsPinned=*/true},
    {"ncclMemAlloc", 1},
    {"raw_alloc", 0, /*IsPinned=*/false, /*ReturnsBlock=*/true},
    {"raw_alloc_with_stream", 0, /*IsPinned=*/false, /*ReturnsBlock=*/true}};

static constexpr StringRef Deallocators[] = {
    "cudaFree",       "cudaFreeAsync",           "cudaFreeHost",
    "cudaFreeArray",  "cudaFreeMipmappedArray",  "cuMemFree",
    "cuMemFreeAsync", "cuMemFreeHost",           "cuArrayDestroy",
    "ncclMemFree",    "cuMipmappedArrayDestroy", "raw_delete"};

/// The name of \p Function without what CUDA's macros append to it. Empty if it
/// can only be a namesake of a function in the tables.
static StringRef tableNameOf(const FunctionDecl *Function) {
  StringRef Name = nameOf(Function);
  if (Name.starts_with("raw_"))
    return isTorch(Function) ? Name : "";
  // CUDA's headers often come through a plain -I, and add templates to C.
  if (isa<CXXMethodDecl>(Function) ||
      !(isLibrary(Function) || Function->isExternC() ||
        Function->isTemplateInstantiation()))
    return {};
  Name.consume_back("_ptsz");
  Name.consume_back("_v2");
  return Name;
}

const Allocator *findAllocator(const FunctionDecl *Function) {
  const StringRef Name = tableNameOf(Function);
  const Allocator *Row = llvm::find_if(
      Allocators, [&](const Allocator &A) { return A.Name == Name; });
  return Row == std::end(Allocators) ? nullptr : Row;
}

bool isDeallocator(const FunctionDecl *Function) {
  return isOneOf(tableNameOf(Function), Deallocators);
}

static bool isCalledLikeFree(StringRef Name) {
  return llvm::any_of(
      ArrayRef<StringRef>{"free", "destroy", "release", "delete", "dealloc"},
      [&](StringRef Verb) { return Name.contains_insensitive(Verb); });
}

/// The methods of TensorRT's execution context that take its bindings.
static bool takesBindings(const FunctionDecl *Callee) {
  return (isInNamespace(Callee, "nvinfer1") || isStandIn(Callee)) &&
         isOneOf(nameOf(Callee),
                 {"enqueue", "enqueueV2", "execute", "executeV2",
                  "setDeviceMemory", "setDeviceMemoryV2",
                  "setInputTensorAddress", "setOutputTensorAddress",
                  "setTensorAddress"});
}

bool forgetsAddresses(const FunctionDecl *Callee) {
  const StringRef Name = nameOf(Callee);
  // A callback gets the address in turn.
  auto IsCallback = [](const ParmVarDecl *Parameter) {
    return Parameter->getType()->isFunctionPointerType();
  };
  return Callee &&
         (Callee->hasAttr<CUDAGlobalAttr>() ||
          (isLibrary(Callee) && Callee->isExternC() &&
           !Name.starts_with("Py") && !isCalledLikeFree(Name) &&
           !isTorchShim(Callee) && none_of(Callee->parameters(), IsCallback)));
}

bool onlyBorrows(const FunctionDecl *Callee, unsigned Index) {
  if (forgetsAddresses(Callee))
    return true;
  if (!Callee || isCalledLikeFree(nameOf(Callee)))
    return false;
  if (takesBindings(Callee) || isInNamespace(Callee, "cub"))
    return true;
  // A pointer to const is how a signature says that it only looks.
  const QualType Target =
      Index < Callee->getNumParams() && !isa<CXXConstructorDecl>(Callee)
          ? Callee->getParamDecl(Index)->getType()
          : QualType();
  return !Target.isNull() && Target->isPointerType() &&
         Target->getPointeeType().isConstQualified();
}

} // namespace tensorlife
