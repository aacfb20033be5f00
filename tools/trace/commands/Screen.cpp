//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Redraws the last rows of a terminal.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Screen.h"
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

using namespace tensorlife::trace;

constexpr char EraseBelow[] = "\x1b[J", WrapOff[] = "\x1b[?7l",
               WrapOn[] = "\x1b[?7h";

static bool canRedraw() {
  const char *Kind = getenv("TERM");
  return isatty(STDOUT_FILENO) && Kind && std::string_view(Kind) != "dumb";
}

/// The cursor cannot go back to a row that has scrolled off.
static size_t usableRows() {
  winsize Size = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &Size);
  return Size.ws_row > 1 ? Size.ws_row - 1 : SIZE_MAX;
}

void Screen::clear() {
  if (size_t Rows = std::exchange(RowsTaken, 0))
    std::cout << "\r\x1b[" << Rows << 'A' << EraseBelow;
}

bool Screen::show(const std::string &Text) {
  if (std::exchange(Shown, Text) == Text)
    return true;
  if (!canRedraw())
    return bool(std::cout << Text << std::flush);

  clear();
  // A line that wrapped would take more rows than are counted.
  std::string Frame = WrapOff;
  std::istringstream Lines(Text);
  size_t Rows = usableRows();
  for (std::string Line; RowsTaken < Rows && getline(Lines, Line); ++RowsTaken)
    Frame += Line + '\n';
  return bool(std::cout << Frame + WrapOn << std::flush);
}
