//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds lines as Clang does, and counts columns in two units.
///
//===----------------------------------------------------------------------===//

#include "support/SourceTexts.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace tensorlife;

std::string tensorlife::toUTF8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

SourceTexts::File &SourceTexts::open(StringRef Path) {
  const auto [Entry, IsNew] = Files.try_emplace(Path);
  File &F = Entry->second;
  if (!IsNew)
    return F;
  if (const auto Draft = Edited.find(Path); Draft != Edited.end())
    F.Text = Draft->second;
  // Reading a pipe could take for ever.
  else if (sys::fs::is_regular_file(Path))
    if (const auto Buffer = MemoryBuffer::getFile(Path))
      F.Text = (*Buffer)->getBuffer();
  F.LineStarts.push_back(0);
  for (unsigned I = 0; I != F.Text.size(); ++I)
    if (F.Text[I] == '\n' || (F.Text[I] == '\r' && F.Text[I + 1] != '\n'))
      F.LineStarts.push_back(I + 1);
  return F;
}

static unsigned lengthInUTF16(StringRef Text) {
  unsigned Length = 0;
  for (const unsigned char Byte : toUTF8(Text)) {
    const bool StartsCharacter = (Byte & 0xC0) != 0x80;
    const bool NeedsPair = Byte >= 0xF0;
    Length += StartsCharacter + NeedsPair;
  }
  return Length;
}

LineAndColumn SourceTexts::locate(StringRef Path, unsigned Offset) {
  const File &F = open(Path);
  if (F.OffsetInFile)
    Offset = F.OffsetInFile(Offset);
  const unsigned Line =
      upper_bound(F.LineStarts, Offset) - F.LineStarts.begin();
  StringRef Before = StringRef(F.Text).slice(F.LineStarts[Line - 1], Offset);
  const unsigned Bytes = Before.size();
  if (Line == 1)
    Before.consume_front("\xEF\xBB\xBF");
  return {Line, Bytes + 1, lengthInUTF16(Before) + 1};
}
