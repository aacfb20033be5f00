//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decodes a file by its byte order mark.
///
//===----------------------------------------------------------------------===//

#include "support/TextFile.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

std::string tensorlife::withPlainLineEnds(std::string Text) {
  for (size_t I = 0; I != Text.size(); ++I)
    if (Text[I] == '\r' && Text[I + 1] != '\n')
      Text[I] = '\n';
  return Text;
}

Expected<std::string> tensorlife::readTextFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createStringError("cannot read '" + Path +
                             "': " + Buffer.getError().message() +
                             "; check the path and its permissions");

  StringRef Text = (*Buffer)->getBuffer();
  ArrayRef<char> Bytes(Text.data(), Text.size());
  if (!hasUTF16ByteOrderMark(Bytes)) {
    Text.consume_front("\xEF\xBB\xBF");
    return withPlainLineEnds(Text.str());
  }

  std::string Converted;
  if (!convertUTF16ToUTF8String(Bytes, Converted))
    return createStringError("'" + Path +
                             "' is not valid UTF-16; save it as UTF-8");
  return withPlainLineEnds(std::move(Converted));
}

Expected<json::Value> tensorlife::parseJson(StringRef Text) {
  constexpr int MaxDepth = 100;
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    const char C = Text[I];
    if (C == '"')
      InString = !InString;
    else if (InString)
      I += C == '\\';
    else if (C == ']' || C == '}')
      --Depth;
    else if ((C == '[' || C == '{') && ++Depth > MaxDepth)
      return createStringError("it nests more than " + Twine(MaxDepth) +
                               " levels deep");
  }
  return json::parse(Text);
}
