//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads source files, and never a wrong line.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/page/Excerpt.h"
#include "tools/trace/Support.h"
#include <fstream>
#include <sys/stat.h>
#include <utility>

using namespace tensorlife::trace;

constexpr off_t MaxFileBytes = 8 << 20;
constexpr size_t MaxLineBytes = 240;

/// Someone else's trace can name any file, and a page gets passed on.
static bool isSourceName(std::string_view Path) {
  constexpr std::string_view Extensions[] = {".py",  ".c",   ".cc",  ".cpp",
                                             ".cxx", ".cu",  ".cuh", ".h",
                                             ".hh",  ".hpp", ".hxx", ".inl"};
  // A relative name depends on a folder that the trace does not know.
  return startsWith(Path, "/") && !contains(Path, {"\0", 1}) &&
         anyOf(Extensions, [&](auto Each) { return endsWith(Path, Each); });
}

static uint64_t modifiedNanos(const struct stat &Status) {
  return uint64_t(Status.st_mtim.tv_sec) * 1'000'000'000 +
         Status.st_mtim.tv_nsec;
}

Excerpt::Excerpt(const SourceFrame &Frame, uint64_t StartUnixNanos) {
  struct stat Source, Built;
  if (!isSourceName(Frame.File) || stat(Frame.File.c_str(), &Source) != 0 ||
      !S_ISREG(Source.st_mode) || Source.st_size > MaxFileBytes)
    return;
  Changed = modifiedNanos(Source) > StartUnixNanos ||
            (stat(Frame.Module.c_str(), &Built) == 0 &&
             modifiedNanos(Source) > modifiedNanos(Built));
  if (Changed)
    return;

  std::ifstream File(Frame.File, std::ios::binary);
  std::string Line;
  for (char Letter; File.get(Letter);) {
    if (Letter == '\r' && File.peek() == '\n')
      continue;
    if (Letter == '\r' || Letter == '\n')
      All.push_back(std::exchange(Line, {}));
    else if (Letter == '\t')
      Line += "    ";
    else
      Line += Letter;
  }
  if (!Line.empty())
    All.push_back(Line);
}

/// Cuts a long line between two characters.
static std::string shorten(std::string_view Line) {
  if (Line.size() <= MaxLineBytes)
    return printable(Line);
  size_t End = MaxLineBytes;
  while (End && (Line[End] & 0xc0) == 0x80)
    --End;
  return printable(Line.substr(0, End)) + "…";
}

void Excerpt::take(unsigned Line, unsigned Context) {
  if (!Line || Line > All.size())
    return;
  size_t Last = std::min<size_t>(Line + Context, All.size());
  for (unsigned Each = Line - std::min(Context, Line - 1); Each <= Last; ++Each)
    Taken[Each] = shorten(All[Each - 1]);
}
