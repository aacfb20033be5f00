//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds, parses and caches Python files.
///
//===----------------------------------------------------------------------===//

#include "project/python/PythonFiles.h"
#include "frontend/python/Frontend.h"
#include "frontend/python/models/Library.h"
#include "frontend/python/syntax/Parser.h"
#include "project/Extraction.h"
#include "project/Project.h"
#include "support/Identifiers.h"
#include "support/Paths.h"
#include "support/Record.h"
#include "support/SourceNames.h"
#include "support/SourceTexts.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/thread.h"

using namespace llvm;

namespace tensorlife {

Expected<std::vector<std::string>> findPythonFiles(StringRef Root) {
  return findOwnFiles(Root, isPythonFile, "Python");
}

static Expected<UnitFacts> parse(UnitSource Source, StringRef Text) {
  std::optional<python::Notebook> Cells;
  if (isNotebook(Source.Path))
    if (Error E = python::Notebook::read(Text).moveInto(Cells))
      return E;
  if (!Cells && Text.contains('\0'))
    return createStringError("it holds a null byte; save it as UTF-8");
  Expected<python::Tree> Nodes = python::parse(Cells ? Cells->code() : Text);
  if (!Nodes)
    return Nodes.takeError();

  UnitFacts Unit;
  Unit.State = UnitFacts::Lowered;
  Unit.MainFile = Source.Path;
  Unit.Sources = {std::move(Source)};
  Unit.Facts.assign(reinterpret_cast<const char *>(Nodes->data()),
                    Nodes->size() * sizeof(python::Node));
  for (const python::Node *N = Nodes->data();
       N != Nodes->data() + Nodes->size();
       N += N->is(python::Syntax::Error) ? N->Size : 1)
    if (N->is(python::Syntax::Error)) {
      Report &Mistake = Unit.Errors.emplace_back();
      Mistake.Check = "syntax-error";
      Mistake.Message = {
          {Unit.MainFile, Cells ? Cells->offsetInFile(N->Begin) : N->Begin},
          "invalid syntax",
          {}};
    }
  return Unit;
}

bool isValidPython(StringRef Path, StringRef Text) {
  std::optional<python::Notebook> Cells;
  if (isNotebook(Path) &&
      errorToBool(python::Notebook::read(Text).moveInto(Cells)))
    return false;
  const std::optional<python::Tree> Nodes =
      expectedToOptional(python::parse(Cells ? Cells->code() : Text));
  return Nodes && !Nodes->front().contains(python::Syntax::Error);
}

bool parsePythonFiles(Project &P, const Cache &Store, Disk &Files,
                      const ExtractionOptions &Options) {
  bool HasParsed = false;
  DefaultThreadPool Pool(hardware_concurrency(Options.Jobs));
  for (ProjectFile &File : P.Files) {
    if (!File.Units.empty())
      continue;
    const std::string Real = realPath(File.Path);
    const std::optional<Digest> Content = Files.digestOf(Real);
    const std::optional<StringRef> Text =
        Content ? Files.textOf(Real, *Content) : std::nullopt;
    if (!Text) {
      File.fail(createStringError("cannot read '" + File.Name +
                                  "'; check its permissions"));
      continue;
    }
    const Digest Key = keyFor("python", File.Path, Real, *Content);
    std::optional<UnitFacts> Known = Store.load<UnitFacts>(Key);
    HasParsed |= !Known;
    if (Options.IsVerbose)
      errs() << "tensorlife: " << File.Name
             << (Known ? ": cached\n" : ": parsed\n");
    Pool.async([&, Real, Key, Content, Text, Known = std::move(Known)] {
      Expected<UnitFacts> Unit =
          Known ? *Known : parse({Real, File.Path, *Content}, *Text);
      if (Unit && !Known && Options.MayStore && !Options.IsTrial)
        Store.store(Key, *Unit);
      // Templates and scripts for Python 2 lie about in many projects.
      const bool Matters =
          File.Role == ProjectFile::Named || python::mentionsTorch(*Text);
      if (!Unit) {
        File.fail(createStringError("'" + File.Name +
                                    "' was not checked, because " +
                                    toString(Unit.takeError())));
        File.Units.back().State =
            Matters ? UnitFacts::Failed : UnitFacts::Skipped;
        return;
      }
      if (!Matters)
        Unit->Errors.clear();
      File.Units.push_back(std::move(*Unit));
    });
  }
  Pool.wait();
  return HasParsed;
}

StringRef Notebooks::codeOf(StringRef Path, StringRef Text) {
  return isNotebook(Path)
             ? ByPath.try_emplace(Path, cantFail(python::Notebook::read(Text)))
                   .first->second.code()
             : Text;
}

void Notebooks::translate(Report &R) const {
  auto Move = [&](const Position &At, unsigned Offset) {
    const auto Cells = ByPath.find(At.Path);
    return Cells == ByPath.end() ? Offset : Cells->second.offsetInFile(Offset);
  };
  for (Remark &Said : concat<Remark>(MutableArrayRef(R.Message), R.Notes)) {
    Said.At.Offset = Move(Said.At, Said.At.Offset);
    for (TextEdit &Change : Said.Edits)
      if (ByPath.contains(Change.At.Path)) {
        const unsigned Begin = Move(Change.At, Change.At.Offset);
        Change = {{Change.At.Path, Begin},
                  Move(Change.At, Change.At.Offset + Change.Length) - Begin,
                  python::Notebook::escape(Change.Text)};
      }
  }
  for (Position &At : concat<Position>(R.Allocations, R.Survivors))
    At.Offset = Move(At, At.Offset);
  for (Span &Lines : concat<Span>(R.Within, R.Work))
    Lines = {{Lines.Begin.Path, Move(Lines.Begin, Lines.Begin.Offset)},
             Move(Lines.Begin, Lines.End)};
}

void Notebooks::relocate(SourceTexts &Texts) const {
  for (const auto &Entry : ByPath)
    Texts.relocate(Entry.first(), [&Cells = Entry.second](unsigned Offset) {
      return Cells.offsetInFile(Offset);
    });
}

Program lowerPython(ArrayRef<const UnitFacts *> Units,
                    ArrayRef<StringRef> Texts) {
  std::vector<python::ParsedFile> Files;
  for (const auto &[Unit, Text] : zip_equal(Units, Texts))
    Files.push_back(
        {Unit->Sources[0].Name,
         Text,
         {reinterpret_cast<const python::Node *>(Unit->Facts.data()),
          Unit->Facts.size() / sizeof(python::Node)}});
  // Lowering leaves the heap full of small holes, which would slow every
  // allocation of the analysis. A thread has a heap of its own.
  constexpr unsigned StackSize = 64 << 20;
  Program P;
  llvm::thread(std::optional(StackSize), [&] {
    P = python::lower(Files);
  }).join();
  // Imports go by the links that lead to the files, and findings do not.
  for (auto [File, Unit] : zip_equal(P.Files, Units))
    File.Path = Unit->MainFile;
  return P;
}

} // namespace tensorlife
