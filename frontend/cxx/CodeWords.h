//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What code is about, judged from its tokens where it was not parsed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_CODEWORDS_H
#define TENSORLIFE_FRONTEND_CXX_CODEWORDS_H

#include "ir/Program.h"

namespace tensorlife {

/// Whether \p Text, from \p Begin up to \p End, has an identifier that
/// \p Matches outside of comments, strings and directives. One that qualifies a
/// name comes with its "::". \p Text must be followed by a null byte.
bool anyCodeWord(llvm::StringRef Text,
                 llvm::function_ref<bool(llvm::StringRef)> Matches,
                 size_t Begin = 0, size_t End = llvm::StringRef::npos);

/// Whether \p Word, as \c anyCodeWord gives it, is libtorch's or CUDA's.
bool isLibraryWord(llvm::StringRef Word);

/// The inactive branches of \p P that hold tensor code, and that other flags
/// may switch on. \p TimesRead says how often a file was included.
std::vector<Range>
inactiveTensorCode(const Program &P,
                   llvm::function_ref<size_t(FileId)> TimesRead);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_CODEWORDS_H
