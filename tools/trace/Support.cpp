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
#include <locale>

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
  using Decoder = std::codecvt<char32_t, char, std::mbstate_t>;
  static const auto &UTF8 = std::use_facet<Decoder>(std::locale::classic());
  std::mbstate_t State = {};
  const char *End = nullptr;
  char32_t Point = 0, *Filled = nullptr;
  UTF8.in(State, Text.data(), Text.data() + Text.size(), End, &Point,
          &Point + 1, Filled);
  bool IsControl = Point < 0x20 || (Point >= 0x7f && Point < 0xa0);
  // Before GCC 13, the library lets these through.
  bool IsSurrogate = Point >= 0xd800 && Point <= 0xdfff;
  return IsControl || IsSurrogate ? 0 : End - Text.data();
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
