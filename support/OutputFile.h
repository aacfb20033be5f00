//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the files that flags name, at no cost to any other.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_OUTPUTFILE_H
#define TENSORLIFE_SUPPORT_OUTPUTFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// Fails unless writing \p Path, for \p Flag, would replace nothing but an
/// empty file or one whose text \p IsOwnKind accepts.
llvm::Error verifyOutput(llvm::StringRef Path, llvm::StringRef Flag,
                         llvm::function_ref<bool(llvm::StringRef)> IsOwnKind);

/// Fails if two flags name one file. An empty path is no file.
llvm::Error verifyDistinct(llvm::StringRef Path, llvm::StringRef Other,
                           llvm::StringRef Flags);

/// Gives the file at \p Path all of \p Bytes, or leaves it as it was. Links are
/// followed, and "-" is standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Bytes);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_OUTPUTFILE_H
