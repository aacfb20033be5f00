//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What kind of code a file holds, by its name.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_SOURCENAMES_H
#define TENSORLIFE_SUPPORT_SOURCENAMES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

namespace tensorlife {

inline bool hasExtension(llvm::StringRef Path,
                         llvm::ArrayRef<llvm::StringRef> Extensions) {
  return llvm::is_contained(Extensions,
                            llvm::sys::path::extension(Path).lower());
}

inline bool isCxxSource(llvm::StringRef Path) {
  return hasExtension(Path, {".cpp", ".cc", ".cxx", ".c++", ".cu"});
}

inline bool isCxxHeader(llvm::StringRef Path) {
  return hasExtension(Path, {".h", ".hpp", ".hh", ".hxx", ".h++", ".cuh"});
}

inline bool isCudaFile(llvm::StringRef Path) {
  return hasExtension(Path, {".cu", ".cuh"});
}

inline bool isNotebook(llvm::StringRef Path) {
  return hasExtension(Path, {".ipynb"});
}

inline bool isPythonFile(llvm::StringRef Path) {
  return hasExtension(Path, {".py"}) || isNotebook(Path);
}

/// A source, a header, or a part that one of them includes.
inline bool isCxxFile(llvm::StringRef Path) {
  return isCxxSource(Path) || isCxxHeader(Path) ||
         hasExtension(Path, {".inl", ".inc", ".ipp", ".tpp", ".tcc"});
}

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_SOURCENAMES_H
