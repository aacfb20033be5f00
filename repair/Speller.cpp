//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The edits that every language spells alike.
///
//===----------------------------------------------------------------------===//

#include "repair/Speller.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace tensorlife {

Edits callOn(const Site &Read, StringRef Method) {
  Edits Changes(Read.Detach.begin(), Read.Detach.end());
  if (!Changes.empty()) {
    std::string &Call = Changes.back().Text;
    Call.replace(Call.rfind("detach"), std::string::npos,
                 (Method + "()").str());
  }
  return Changes;
}

void joinInsertions(Edits &Changes) {
  Edits Joined;
  for (Edit &Change : Changes) {
    const auto Earlier = find_if(Joined, [&](const Edit &Other) {
      return Other.At == Change.At && !Other.Length && !Change.Length;
    });
    if (Earlier == Joined.end())
      Joined.push_back(std::move(Change));
    else
      Earlier->Text.insert(0, Change.Text);
  }
  Changes = std::move(Joined);
}

} // namespace tensorlife
