//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Interprets CMake's scripts, and searches the others for their -D flags.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/BuildFiles.h"
#include "frontend/cxx/nobuild/CMakeScript.h"
#include "support/Id.h"
#include "support/Identifiers.h"
#include "support/TextFile.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace tensorlife;

static bool isCMakeScript(StringRef Path) {
  return sys::path::filename(Path) == "CMakeLists.txt" ||
         Path.ends_with(".cmake");
}

static bool isMakefile(StringRef Path) {
  return is_contained({"Makefile", "makefile", "GNUmakefile"},
                      sys::path::filename(Path)) ||
         Path.ends_with(".mk");
}

bool tensorlife::isBuildFile(StringRef Path) {
  return isCMakeScript(Path) || isMakefile(Path) ||
         is_contained({"setup.py", "meson.build", "BUILD", "BUILD.bazel"},
                      sys::path::filename(Path));
}

static std::string textOf(StringRef Path) {
  return expectedToOptional(readTextFile(Path)).value_or("");
}

/// The macros in the flags on \p Line, and in the pairs of `define_macros`.
static void findMacros(StringRef Line, bool HasPairs,
                       std::vector<std::string> &Macros) {
  static const Regex Flag("(^|[[:space:]='\"])-D([A-Za-z0-9_]+(=[0-9]+)?)");
  static const Regex Pair("(\\()['\"]([A-Z][A-Z0-9_]+)['\"], *(None|['\"]?1)");
  for (const Regex *Pattern : {&Flag, &Pair}) {
    SmallVector<StringRef, 4> Groups;
    for (StringRef Rest = Line;
         (HasPairs || Pattern == &Flag) && Pattern->match(Rest, &Groups);
         Rest = Rest.drop_front(Groups[0].end() - Rest.begin()))
      if (!Rest.drop_front(Groups[0].end() - Rest.begin()).starts_with("="))
        Macros.push_back(Groups[2].str());
  }
}

static void searchForMacros(StringRef Path, BuildSettings &Found) {
  const std::string Text = textOf(Path);
  const bool HasPairs = StringRef(Text).contains("define_macros");
  unsigned Depth = 0;
  for (StringRef Line : split(Text, '\n')) {
    Line = Line.split('#').first.trim();
    const StringRef Word = Line.take_while(isWordCharacter);
    if (is_contained({"ifeq", "ifneq", "ifdef", "ifndef"}, Word))
      ++Depth;
    else if (Word == "endif" && Depth != 0)
      --Depth;
    // A flag of that form may also set a variable of CMake's.
    if (!Line.contains_insensitive("cmake"))
      findMacros(Line, HasPairs,
                 isMakefile(Path) && Depth == 0 ? Found.Macros
                                                : Found.DoubtfulMacros);
  }
}

BuildSettings BuildSettings::read(std::vector<std::string> BuildFiles,
                                  ArrayRef<std::string> Templates) {
  // The options stand in the scripts that others include, and at the top.
  sort(BuildFiles, [](StringRef A, StringRef B) {
    auto Rank = [](StringRef Path) {
      return std::tuple(Path.count('/'), !Path.ends_with(".cmake"), Path);
    };
    return Rank(A) < Rank(B);
  });
  BuildSettings Found;
  CMakeScript Script;
  for (const StringRef Path : BuildFiles)
    if (isCMakeScript(Path))
      Script.read(textOf(Path));
    else
      searchForMacros(Path, Found);
  append_range(Found.Macros, Script.macros());

  for (const StringRef Path : Templates)
    forEachWord(textOf(Path), [&](StringRef Word) {
      if (Script.isOn(Word))
        appendMissing(
            Found.Substitutions,
            ArrayRef(("@" + Word + "=" + Script.valueOf(Word)).str()));
    });
  return Found;
}
