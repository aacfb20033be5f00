//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A line's hash is a polynomial in the next hundred UTF-16 units, without
/// blanks and with plain line ends.
///
//===----------------------------------------------------------------------===//

#include "report/LineHashes.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include <map>

using namespace llvm;

std::vector<std::string> tensorlife::lineHashes(StringRef Text) {
  constexpr size_t Window = 100;
  constexpr UTF16 EndOfFile = 0xFFFF;
  SmallVector<UTF16, 0> Written, Units;
  convertUTF8ToUTF16String(toUTF8(Text), Written);
  for (const auto [At, Unit] : enumerate(Written))
    if (Unit != ' ' && Unit != '\t' &&
        !(Unit == '\n' && At && Written[At - 1] == '\r'))
      Units.push_back(Unit == '\r' ? '\n' : Unit);
  Units.push_back(EndOfFile);
  const size_t Length = Units.size();
  Units.resize(Length + Window);

  std::vector<std::string> Hashes;
  std::map<uint64_t, unsigned> Copies;
  for (size_t Start = 0; Start != Length; ++Start) {
    if (Start && Units[Start - 1] != '\n')
      continue;
    uint64_t Hash = 0;
    for (const UTF16 Unit : ArrayRef(Units).slice(Start, Window))
      Hash = Hash * 37 + Unit;
    Hashes.push_back(utohexstr(Hash, /*LowerCase=*/true) + ":" +
                     utostr(++Copies[Hash]));
  }
  return Hashes;
}
