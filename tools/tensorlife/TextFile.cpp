//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decodes a file by its byte order mark, and writes one atomically.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/TextFile.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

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
    return Text.str();
  }

  std::string Converted;
  if (!convertUTF16ToUTF8String(Bytes, Converted))
    return createStringError("'" + Path +
                             "' is not valid UTF-16; save it as UTF-8");
  return Converted;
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

Error tensorlife::writeFile(StringRef Path, StringRef Bytes) {
  Error E = writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Bytes;
    return Error::success();
  });
  if (!E)
    return E;
  return createStringError("cannot write " + toString(std::move(E)) +
                           "; name a file in a writable folder");
}
