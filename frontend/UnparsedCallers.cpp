//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows names from a text through the functions that they may denote.
///
//===----------------------------------------------------------------------===//

#include "frontend/UnparsedCallers.h"
#include "support/Identifiers.h"

using namespace llvm;
using namespace tensorlife;

bool tensorlife::mentionsLibrary(StringRef Text) {
  bool Found = false;
  forEachWord(Text, [&](StringRef Word) {
    Found |= Word.starts_with("cuda") ||
             is_contained({"torch", "c10", "Tensor", "thrust"}, Word);
  });
  return Found;
}

StringRef tensorlife::wordToCall(const Function &F) {
  if (F.IsLambda || F.Spelling == "main")
    return {};
  return StringRef(F.Spelling)
      .drop_until(isWordCharacter)
      .take_while(isWordCharacter);
}

UnparsedCallers::UnparsedCallers(const Program &P) : P(P) {
  for (const Function &F : P.Functions)
    if (F.Text.Begin)
      UnreachedByWord[wordToCall(F)].push_back(&F);
}

void UnparsedCallers::add(StringRef Caller, StringRef Text) {
  for (SmallVector<StringRef> Pending{Text}; !Pending.empty();)
    forEachWord(Pending.pop_back_val(), [&](StringRef Word) {
      const auto Named = UnreachedByWord.find(Word);
      if (Named == UnreachedByWord.end())
        return;
      for (const Function *F : Named->second) {
        Reached.emplace_back(F->Text, Caller);
        Pending.push_back(P.Files[F->Text.Begin.File].Text.slice(
            F->Text.Begin.Offset, F->Text.End));
      }
      UnreachedByWord.erase(Named);
    });
}

StringRef UnparsedCallers::reaching(Location L) const {
  for (const auto &[Text, Caller] : Reached)
    if (Text.contains(L))
      return Caller;
  return {};
}
