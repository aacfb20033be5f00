//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Puts text together without printf, which takes kilobytes of a stack that may
/// have only 16.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_TEXTWRITER_H
#define TENSORLIFE_RUNTIME_SHIM_TEXTWRITER_H

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <unistd.h>

namespace tensorlife::shim {

/// Keeps its buffer null-terminated, and drops what does not fit.
class TextWriter {
public:
  TextWriter(char *Buffer, size_t Capacity)
      : Buffer(Buffer), Capacity(Capacity) {
    *Buffer = 0;
  }

  TextWriter &operator<<(std::string_view Text) {
    size_t Taken = std::min(Text.size(), Capacity - 1 - Size);
    Fits &= Taken == Text.size();
    std::copy_n(Text.begin(), Taken, Buffer + Size);
    Buffer[Size += Taken] = 0;
    return *this;
  }
  TextWriter &operator<<(char Letter) {
    return *this << std::string_view(&Letter, 1);
  }
  TextWriter &operator<<(uint64_t Number) {
    if (Number >= 10)
      *this << Number / 10;
    return *this << char('0' + Number % 10);
  }

  bool fits() const { return Fits; }
  std::string_view text() const { return {Buffer, Size}; }

private:
  char *Buffer;
  size_t Capacity, Size = 0;
  bool Fits = true;
};

/// Writes a line to standard error. The caller holds the recorder's lock.
template <typename... Types> void warn(Types... Parts) {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as zero.
  static char Line[8192];
  TextWriter Out(Line, sizeof(Line));
  ((Out << "tensorlife: warning: ") << ... << Parts) << '\n';
  [[maybe_unused]] ssize_t Written =
      write(STDERR_FILENO, Line, Out.text().size());
}

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_TEXTWRITER_H
