//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reading settings files as people save them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_TEXTFILE_H
#define TENSORLIFE_SUPPORT_TEXTFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"
#include <string>

namespace tensorlife {

/// Turns each lone carriage return into a line feed, which moves no offset.
std::string withPlainLineEnds(std::string Text);

/// Reads a settings file as UTF-8 without a byte order mark. Windows editors
/// and shells add the mark, or write UTF-16.
llvm::Expected<std::string> readTextFile(llvm::StringRef Path);

/// Like \c json::parse, but refuses nesting that would overflow its stack.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_TEXTFILE_H
