//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Formats numbers and untrusted text.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Support.h"
#include <cinttypes>
#include <cstdio>

using namespace tensorlife;

std::string trace::formatBytes(uint64_t Bytes) {
  if (Bytes < 1024)
    return std::to_string(Bytes) + " B";
  double Amount = double(Bytes) / 1024;
  const char *Prefix = "KMGTPE";
  while (Amount >= 1023.95) {
    Amount /= 1024;
    ++Prefix;
  }
  char Text[32];
  snprintf(Text, sizeof(Text), "%.1f %ciB", Amount, *Prefix);
  return Text;
}

std::string trace::formatChange(uint64_t Before, uint64_t After) {
  return After < Before ? '-' + formatBytes(Before - After)
                        : '+' + formatBytes(After - Before);
}

std::string trace::formatDuration(uint64_t Nanos) {
  double Seconds = double(Nanos) / 1e9;
  char Text[32];
  if (Seconds < 1)
    snprintf(Text, sizeof(Text), "%.*f ms", Seconds < 0.01 ? 2 : 0,
             Seconds * 1e3);
  else if (Seconds < 600)
    snprintf(Text, sizeof(Text), "%.1f s", Seconds);
  else if (Seconds < 7200)
    snprintf(Text, sizeof(Text), "%.0f min", Seconds / 60);
  else
    snprintf(Text, sizeof(Text), "%.1f h", Seconds / 3600);
  return Text;
}

std::string trace::formatCount(uint64_t Count, std::string_view Noun) {
  std::string Text = std::to_string(Count) + ' ' + std::string(Noun);
  return Count == 1 ? Text : Text + (endsWith(Noun, "s") ? "es" : "s");
}

std::string trace::formatHex(uint64_t Value) {
  char Text[32];
  snprintf(Text, sizeof(Text), "0x%" PRIx64, Value);
  return Text;
}

/// The length of the printable character that \p Text starts with, or zero.
static size_t printableLength(std::string_view Text) {
  auto Lead = static_cast<unsigned char>(Text[0]);
  if (Lead < 0x80)
    return Lead >= 0x20 && Lead != 0x7f;
  size_t Length = Lead >= 0xf0 ? 4 : Lead >= 0xe0 ? 3 : 2;
  if (Lead < 0xc0 || Lead > 0xf4 || Text.size() < Length)
    return 0;
  uint32_t Point = Lead & 0x7f >> Length;
  for (char Byte : Text.substr(1, Length - 1)) {
    if ((Byte & 0xc0) != 0x80)
      return 0;
    Point = Point << 6 | (Byte & 0x3f);
  }
  uint32_t Least = Length == 2 ? 0xa0 : Length == 3 ? 0x800 : 0x10000;
  bool IsSurrogate = Point >= 0xd800 && Point <= 0xdfff;
  return Point >= Least && Point <= 0x10ffff && !IsSurrogate ? Length : 0;
}

std::string trace::printable(std::string_view Text) {
  std::string Safe;
  while (!Text.empty()) {
    size_t Length = printableLength(Text);
    if (Length) {
      Safe += Text.substr(0, Length);
    } else {
      char Escape[8];
      snprintf(Escape, sizeof(Escape), "\\x%02x",
               static_cast<unsigned char>(Text[0]));
      Safe += Escape;
    }
    Text.remove_prefix(Length ? Length : 1);
  }
  return Safe;
}
