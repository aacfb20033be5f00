//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells a program and its script from their arguments, which may be secrets.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_COMMANDLINE_H
#define TENSORLIFE_RUNTIME_COMMANDLINE_H

#include <algorithm>
#include <string_view>

namespace tensorlife {

/// Whether a file's name is like "python", "python3.11" or "python3.13t".
inline bool isPythonProgram(std::string_view Name) {
  constexpr std::string_view Stem = "python";
  if (Name.rfind(Stem, 0) != 0)
    return false;
  size_t Letters = Name.find_first_not_of("0123456789.", Stem.size());
  return Name.find_first_not_of("dmt", Letters) == std::string_view::npos;
}

/// Takes words that each end in a null byte, and calls \p Visit with those that
/// say what runs: the program, and Python's script, "-m" and a module, or "-c".
template <typename Visitor>
void forEachNamingWord(std::string_view Words, Visitor Visit) {
  auto Take = [&] {
    std::string_view Word = Words;
    Word.remove_suffix(Word.size() - std::min(Word.find('\0'), Word.size()));
    Words.remove_prefix(std::min(Word.size() + 1, Words.size()));
    return Word;
  };
  std::string_view Program = Take();
  Visit(Program);
  Program.remove_prefix(Program.rfind('/') + 1);
  if (!isPythonProgram(Program))
    return;

  while (!Words.empty()) {
    std::string_view Word = Take();
    if (Word == "--")
      return Visit(Take());
    if (Word.size() < 2 || Word[0] != '-')
      return Visit(Word);
    if (Word == "--check-hash-based-pycs")
      Take();
    // These letters take a value: the rest of the word, or else the next one.
    size_t At = Word.find_first_of("cmWX");
    if (Word[1] == '-' || At == std::string_view::npos)
      continue;
    char Option = Word[At];
    Word.remove_prefix(At + 1);
    std::string_view Value = Word.empty() ? Take() : Word;
    if (Option == 'c')
      return Visit("-c");
    if (Option == 'm') {
      Visit("-m");
      return Visit(Value);
    }
  }
}

} // namespace tensorlife

#endif // TENSORLIFE_RUNTIME_COMMANDLINE_H
