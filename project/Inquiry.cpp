//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Links a project, and has the engine explain itself.
///
//===----------------------------------------------------------------------===//

#include "project/Inquiry.h"
#include "checks/Explanation.h"
#include "ir/Printer.h"
#include "project/join/ProjectJoin.h"
#include "project/python/PythonFiles.h"
#include "support/SourceNames.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace tensorlife;

Expected<Inquiry> Inquiry::parse(StringRef Place) {
  SmallVector<StringRef, 3> Parts;
  Inquiry Asked;
  if ((!Regex("^(.+):([0-9]+):[0-9]+:?$").match(Place, &Parts) &&
       !Regex("^(.+):([0-9]+):?$").match(Place, &Parts)) ||
      !to_integer(Parts[2], Asked.Line, 10) || Asked.Line == 0)
    return createStringError(
        "'" + Place + "' names no line; write FILE:LINE, with lines from 1");
  Asked.File = Parts[1].str();
  return Asked;
}

/// The part of \p Text that \p Texts puts on \p Line of the file at \p Path.
static Range rangeOf(unsigned Line, StringRef Text, StringRef Path,
                     SourceTexts &Texts) {
  const auto Offsets = seq<unsigned>(0, Text.size());
  auto CountWhile = [&](auto Holds) -> unsigned {
    return partition_point(Offsets,
                           [&](unsigned Offset) {
                             return Holds(Texts.locate(Path, Offset).Line,
                                          Line);
                           }) -
           Offsets.begin();
  };
  return {{{}, CountWhile(std::less())}, CountWhile(std::less_equal())};
}

Error tensorlife::answer(const Inquiry &Asked, const Project &P, Disk &Files,
                         unsigned Jobs, raw_ostream &OS) {
  Notebooks Cells;
  SourceTexts Texts;
  const std::string Path = realPath(Asked.File);
  Range Line = rangeOf(Asked.Line, Texts.textOf(Path), Path, Texts);
  if (Line.Begin.Offset == Line.End)
    return createStringError("'" + Asked.File + "' has no line " +
                             Twine(Asked.Line));

  Expected<Program> Linked = linkProject(P, Files, Cells);
  if (!Linked)
    return Linked.takeError();
  Cells.relocate(Texts);
  // A file with no facts gets an entry too, in which no location lies.
  FileId Own;
  for (const FileId File : Linked->Files.ids())
    if (Linked->Files[File].Path == Path)
      Own = File;
  if (!Own) {
    Own = Linked->Files.add({Path, Texts.textOf(Path)});
  } else if (isNotebook(Path)) {
    const StringRef Code = Linked->Files[Own].Text;
    Line = rangeOf(Asked.Line, Code, Path, Texts);
    if (Line.Begin.Offset == Line.End)
      return createStringError(
          "line " + Twine(Asked.Line) + " of '" + Asked.File +
          "' holds no code; count the lines of the file, as 'check' does");
  }
  Line.Begin.File = Own;

  if (!Asked.WantsFacts) {
    explainLine(*Linked, Line, Texts, Jobs, OS);
    return Error::success();
  }
  bool HasFacts = false;
  for (const Function &F : Linked->Functions)
    if (F.IsDefined &&
        (F.Text.contains(Line.Begin) || Line.contains(F.Text.Begin))) {
      printFacts(*Linked, F, Texts, OS);
      HasFacts = true;
    }
  if (!HasFacts)
    OS << "no function on this line has facts\n";
  return Error::success();
}

Expected<std::vector<std::string>>
tensorlife::describeSilencers(const Project &P, Disk &Files, unsigned Jobs) {
  constexpr size_t Shown = 10;
  Notebooks Cells;
  Expected<Program> Linked = linkProject(P, Files, Cells);
  if (!Linked)
    return Linked.takeError();
  const std::vector<Silencer> Ranked = rankSilencers(*Linked, Jobs);
  std::vector<std::string> Sentences;
  for (const Silencer &Each : ArrayRef(Ranked).take_front(Shown))
    Sentences.push_back((Twine(Each.Places) +
                         (Each.Places == 1 ? " place is" : " places are") +
                         " not judged because of " + Each.Code)
                            .str());
  return Sentences;
}
