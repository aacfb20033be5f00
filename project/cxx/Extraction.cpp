//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks units up, then surveys and parses the missing ones in parallel.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/ClangCommand.h"
#include "frontend/cxx/parse/Parse.h"
#include "frontend/cxx/parse/SharedHeaders.h"
#include "project/StoredProject.h"
#include "project/cxx/Cxx.h"
#include "support/Identifiers.h"
#include "support/SourceTexts.h"
#include "clang/Tooling/ArgumentsAdjusters.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

namespace {

struct Task {
  ProjectFile *File;
  Compilation Job;
  Digest Key;
  /// Empty until it is known, and for good if the worker was lost.
  std::optional<UnitFacts> Unit;
  Survey Needs;

  bool isSkipped() const { return Unit && Unit->State == UnitFacts::Skipped; }
};

class Extraction {
public:
  Extraction(Project &P, bool IsComplete, const Cache &Store, Disk &Files,
             const ExtractionOptions &Options)
      : P(P), IsComplete(IsComplete), Store(Store), Files(Files),
        Options(Options), Pool(Options.Jobs, Options.Timeout),
        Headers(Store, Files, Pool, Options.MayStore) {}

  bool run();

private:
  void addTasks(ProjectFile &File);
  bool maySkip(const Task &T) const {
    return IsComplete && !T.Job.IsGuessed && T.File->Role != ProjectFile::Named;
  }
  void surveyAll(ArrayRef<Task *> Stale);
  void parseAll(ArrayRef<Task *> Stale);
  void explainErrors(const Task &T, const UnitFacts &Unit) const;
  void finish(Task &T, Expected<std::string> Output);
  std::vector<Task *> skippedThatMatter();
  void publish() const;
  void explain(const Task &T, const Twine &How) const;
  void showProgress() const;

  Project &P;
  bool IsComplete;
  const Cache &Store;
  Disk &Files;
  const ExtractionOptions &Options;
  Workers Pool;
  SharedHeaders Headers;
  std::vector<Task> Tasks;
  unsigned Parsed = 0, ToParse = 0;
};

} // namespace

void Extraction::explain(const Task &T, const Twine &How) const {
  if (Options.IsVerbose)
    errs() << "tensorlife: " << T.File->Name << ": " << How << '\n';
}

void Extraction::showProgress() const {
  if (Options.IsVerbose || !errs().has_colors())
    return;
  errs() << "\r\x1b[K";
  if (Parsed != ToParse)
    errs() << "tensorlife: parsed " << Parsed << " of " << ToParse;
}

/// Returns the different ways in which \p File is compiled.
static Expected<std::vector<Compilation>>
compilationsOf(const Project &P, const ProjectFile &File) {
  Expected<std::vector<CompileCommand>> Found =
      P.Commands.commandsFor(File.Path);
  if (!Found)
    return Found.takeError();

  const clang::tidy::ClangTidyOptions &Options = File.Settings->Tidy;
  const ArgumentsAdjuster AddExtra =
      combineAdjusters(getInsertArgumentAdjuster(*Options.ExtraArgsBefore,
                                                 ArgumentInsertPosition::BEGIN),
                       getInsertArgumentAdjuster(*Options.ExtraArgs,
                                                 ArgumentInsertPosition::END));
  std::vector<Compilation> Jobs;
  for (const CompileCommand &Command : *Found) {
    Expected<std::vector<std::string>> ForClang = toClangCommand(Command);
    if (!ForClang)
      return createStringError("cannot parse '" + File.Name +
                               "': " + toString(ForClang.takeError()));
    Compilation Job{
        File.Path, Command.Directory, AddExtra(*ForClang, File.Path),
        P.Commands.origin() ? *ForClang : std::vector<std::string>(),
        File.Settings->Words};
    if (P.Guessed) {
      Job.IsGuessed = true;
      Job.Switches = P.Guessed->switches();
    }
    if (none_of(Jobs, [&](const Compilation &Earlier) {
          return Earlier.key() == Job.key();
        }))
      Jobs.push_back(std::move(Job));
  }
  return Jobs;
}

void Extraction::addTasks(ProjectFile &File) {
  Expected<std::vector<Compilation>> Jobs = compilationsOf(P, File);
  if (!Jobs) {
    File.fail(Jobs.takeError());
    return;
  }
  // With the text in the key, going back to another branch finds its facts.
  const Digest Text = Store.isEnabled() && sys::fs::is_regular_file(File.Path)
                          ? Files.digestOf(File.Path).value_or(Digest())
                          : Digest();
  for (Compilation &Job : *Jobs) {
    Job.Edited = &Files.drafts();
    const Digest Key = keyFor("unit", Job.key(), Text, Options.IsTrial);
    Task T{&File, std::move(Job), Key, {}, {}};
    T.Unit = UnitFacts::loadCurrent(Key, Store, Files);
    if (T.isSkipped() && !maySkip(T))
      T.Unit.reset();
    if (T.Unit && !T.isSkipped()) {
      explain(T, "cached");
      explainErrors(T, *T.Unit);
    }
    Tasks.push_back(std::move(T));
  }
}

void Extraction::surveyAll(ArrayRef<Task *> Stale) {
  for (Task *T : Stale)
    Pool.add(
        [this, T] { return encode(survey(T->Job, Store)); },
        [this, T](Expected<std::string> Output) {
          // The parse will meet the same trouble, and report it.
          T->Needs =
              decode<Survey>(expectedToOptional(std::move(Output)).value_or(""))
                  .value_or(Survey());
          if (T->Needs.Unparsed.State != UnitFacts::Skipped || !maySkip(*T))
            return;
          T->Unit = T->Needs.Unparsed;
          Store.store(T->Key, *T->Unit);
        });
  Pool.run();
}

/// The file and the line of \p Error, if it is in one of the user's files.
static std::string where(const Report &Error, const UnitFacts &Unit) {
  const Position &At = Error.Message.At;
  if (!Unit.findSource(realPath(At.Path)))
    return {};
  const unsigned Line = SourceTexts().locate(At.Path, At.Offset).Line;
  return (" (" + At.Path + ":" + Twine(Line) + ")").str();
}

void Extraction::explainErrors(const Task &T, const UnitFacts &Unit) const {
  if (Options.IsVerbose && T.Job.IsGuessed)
    for (const Report &Error : Unit.Errors)
      explain(T, "not understood: " + Error.Message.Text + where(Error, Unit));
}

void Extraction::finish(Task &T, Expected<std::string> Output) {
  ++Parsed;
  showProgress();
  if (!Output) {
    T.File->fail(createStringError("'" + T.File->Name +
                                   "' was not checked, because its parse " +
                                   toString(Output.takeError())));
    // Its headers may hold calls too.
    if (!T.Needs.Unparsed.Sources.empty())
      T.File->Units.back().Sources = T.Needs.Unparsed.Sources;
    return;
  }

  ParsedUnit Result = *decode<ParsedUnit>(*Output);
  explain(T, Twine("parsed ") + (Result.LayersUsed ? "with" : "without") +
                 " shared headers" +
                 (Result.Objection.empty() ? ""
                  : Result.LayersUsed      ? ", but not all, because "
                                           : ", because ") +
                 Result.Objection);
  explainErrors(T, Result.Unit);
  if (Result.Unit.MainFile.empty()) {
    // Clang never read the file, so nothing tells when to try again.
    T.File->fail(Error::success());
    T.File->Units.back().Errors = std::move(Result.Unit.Errors);
    return;
  }
  T.Unit = std::move(Result.Unit);
  Store.store(T.Key, *T.Unit);
}

void Extraction::parseAll(ArrayRef<Task *> Stale) {
  ToParse += Stale.size();
  showProgress();
  for (const Task *T : Stale)
    Headers.expect(T->Needs);
  for (Task *T : Stale) {
    T->Unit.reset();
    const bool IsInFocus =
        Stale.size() == 1 || T->File->Role == ProjectFile::Named;
    Headers.provide(T->Job, T->Needs, IsInFocus, [this, T](LayerStack Layers) {
      Pool.add(
          [this, T, Layers] { return encode(parse(T->Job, Layers, Store)); },
          [this, T](Expected<std::string> Output) {
            finish(*T, std::move(Output));
          });
    });
  }
  Pool.run();
}

/// A file without libtorch matters if it may call or define a function that the
/// facts so far know of.
std::vector<Task *> Extraction::skippedThatMatter() {
  if (none_of(Tasks, [](const Task &T) { return T.isSkipped(); }))
    return {};
  StringSet<> Known;
  for (const Task &T : Tasks)
    if (T.Unit)
      for (const std::string &Word : T.Unit->FunctionWords)
        Known.insert(Word);

  StringMap<bool> Verdicts;
  auto MentionsKnown = [&](const UnitSource &Source) {
    const auto Entry = Verdicts.try_emplace(Source.Path);
    bool &Mentions = Entry.first->second;
    if (!Entry.second)
      return Mentions;
    if (const auto Text = Files.textOf(Source.Path, Source.Content))
      forEachWord(*Text, [&](StringRef W) { Mentions |= Known.contains(W); });
    else
      Mentions = true;
    return Mentions;
  };
  std::vector<Task *> Found;
  for (Task &T : Tasks)
    if (T.isSkipped() && any_of(T.Unit->Sources, MentionsKnown))
      Found.push_back(&T);
  return Found;
}

void Extraction::publish() const {
  StoredProject Stored{*P.Commands.origin(), {}, {}};
  for (const Task &T : Tasks)
    if (T.File->IsListed && T.Unit)
      Stored.Members.push_back({T.Unit->MainFile, T.Key});
  for (const ProjectFile &File : P.Files)
    if (File.IsListed)
      append_range(Stored.Unparsed, File.Units);
  sort(Stored.Members, [](const auto &A, const auto &B) {
    return std::tie(A.MainFile, A.Key) < std::tie(B.MainFile, B.Key);
  });
  Stored.publish(Store);
}

bool Extraction::run() {
  for (ProjectFile &File : P.Files)
    if (File.Units.empty())
      addTasks(File);

  std::vector<Task *> Stale;
  for (Task &T : Tasks)
    if (!T.Unit)
      Stale.push_back(&T);
  const bool HasChanges = !Stale.empty();
  if (Store.isEnabled())
    surveyAll(Stale);
  erase_if(Stale, [](const Task *T) { return T->isSkipped(); });
  do
    parseAll(Stale);
  while (!(Stale = skippedThatMatter()).empty());

  if (Options.IsVerbose && Headers.layersBuilt())
    errs() << formatv("tensorlife: built {0} of the shared headers' layers in "
                      "{1:F1} CPU seconds\n",
                      Headers.layersBuilt(), Headers.secondsSpent());
  if (IsComplete && P.Commands.origin())
    publish();
  for (Task &T : Tasks) {
    if (T.isSkipped())
      explain(T, "skipped, because it cannot matter");
    if (T.Unit)
      T.File->Units.push_back(std::move(*T.Unit));
  }
  return HasChanges || Parsed;
}

bool tensorlife::canParseCxx() { return true; }

void tensorlife::initializeCxx() {
  // Cross-compilers' names and inline assembly need the targets.
  InitializeAllTargetInfos();
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();
}

bool tensorlife::parseCxxFiles(Project &P, bool IsComplete, const Cache &Store,
                               Disk &Files, const ExtractionOptions &Options) {
  return Extraction(P, IsComplete, Store, Files, Options).run();
}
