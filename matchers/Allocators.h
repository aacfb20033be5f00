//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The libraries' functions that allocate, free or only borrow raw memory.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_ALLOCATORS_H
#define TENSORLIFE_MATCHERS_ALLOCATORS_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace clang {
class FunctionDecl;
} // namespace clang

namespace tensorlife {

struct Allocator {
  llvm::StringRef Name;
  /// The argument with the size, if one has it all.
  std::optional<unsigned> Bytes;
  bool IsPinned = false;
  /// Otherwise it stores the block through its first argument.
  bool ReturnsBlock = false;
};

/// The row of \p Function, or null.
const Allocator *findAllocator(const clang::FunctionDecl *Function);

/// Whether \p Function frees its first argument.
bool isDeallocator(const clang::FunctionDecl *Function);

/// Whether \p Callee, which may be null, is a kernel or a C library's function.
/// Those are done with an address once the device has finished their work.
bool forgetsAddresses(const clang::FunctionDecl *Callee);

/// Whether \p Callee, which may be null and has no body in sight, leaves the
/// memory behind its argument \p Index with its caller.
bool onlyBorrows(const clang::FunctionDecl *Callee, unsigned Index);

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_ALLOCATORS_H
