//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the words of a text that could be identifiers, without a lexer.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_IDENTIFIERS_H
#define TENSORLIFE_SUPPORT_IDENTIFIERS_H

#include "llvm/ADT/StringExtras.h"

namespace tensorlife {

inline bool isWordCharacter(char C) {
  return llvm::isAlnum(C) || C == '_' || !llvm::isASCII(C);
}

inline void forEachWord(llvm::StringRef Text,
                        llvm::function_ref<void(llvm::StringRef)> Visit) {
  while (!(Text = Text.drop_until(isWordCharacter)).empty()) {
    const llvm::StringRef Word = Text.take_while(isWordCharacter);
    Visit(Word);
    Text = Text.drop_front(Word.size());
  }
}

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_IDENTIFIERS_H
