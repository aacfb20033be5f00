//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Preprocesses the user's files alone, and lists the libraries they include.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/Survey.h"
#include "frontend/UnparsedCallers.h"
#include "frontend/cxx/UnitRecorder.h"
#include "frontend/cxx/parse/Frontend.h"
#include "frontend/cxx/parse/LibraryOptions.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace clang;
using namespace llvm;
using namespace tensorlife;

/// Whether \p Header comes with the compiler or the C library.
static bool isStandard(StringRef Header) {
  const auto [Folder, Rest] = Header.split('/');
  if (!Rest.empty())
    return is_contained({"arpa", "bits", "experimental", "ext", "linux", "net",
                         "netinet", "sys"},
                        Folder);
  return !Header.contains('.') ||
         is_contained({"assert.h",   "ctype.h",  "dirent.h", "dlfcn.h",
                       "errno.h",    "fcntl.h",  "float.h",  "getopt.h",
                       "inttypes.h", "limits.h", "math.h",   "omp.h",
                       "pthread.h",  "signal.h", "stdarg.h", "stddef.h",
                       "stdint.h",   "stdio.h",  "stdlib.h", "string.h",
                       "time.h",     "unistd.h"},
                      Header);
}

/// A library that is large enough to be worth sharing has a folder. libtorch
/// brings most of the standard library's large headers along.
static bool isWorthSharing(StringRef Header) {
  if (is_contained({"execution", "filesystem", "format", "future", "random",
                    "ranges", "regex", "valarray"},
                   Header))
    return true;
  return Header.contains('/') && !Header.starts_with(".") &&
         !isStandard(Header) &&
         is_contained({"", ".h", ".hh", ".hpp", ".hxx", ".cuh"},
                      sys::path::extension(Header));
}

/// The widest headers come first, so that most files agree on the first ones.
static constexpr llvm::StringLiteral TorchOrder[] = {
    "torch/torch.h", "torch/extension.h", "torch/all.h", "torch/script.h",
    "torch/types.h", "ATen/ATen.h",       "torch/",      "ATen/",
    "c10/"};

static size_t rankOf(StringRef Header) {
  return find_if(TorchOrder,
                 [&](StringRef Start) { return Header.starts_with(Start); }) -
         std::begin(TorchOrder);
}

namespace {

struct Sightings {
  std::set<std::pair<size_t, std::string>> RankedHeaders;
  bool MayUseLibrary = false;
};

class LibraryFinder : public PPCallbacks {
public:
  LibraryFinder(SourceManager &SM, Sightings &Seen) : SM(SM), Seen(Seen) {}

  void InclusionDirective(SourceLocation, const Token &, StringRef Name, bool,
                          CharSourceRange, OptionalFileEntryRef File, StringRef,
                          StringRef, const clang::Module *, bool,
                          SrcMgr::CharacteristicKind Kind) override {
    if (!File || !isSystem(Kind))
      return;
    Seen.MayUseLibrary |= !isStandard(Name);
    if (isWorthSharing(Name) && !sys::path::is_absolute(Name))
      Seen.RankedHeaders.emplace(rankOf(Name), Name);
    if (!SM.isFileOverridden(&File->getFileEntry()))
      SM.overrideFileContents(*File, MemoryBuffer::getMemBuffer(""));
  }

  /// With the system headers' macros, the branch might have been taken.
  void SourceRangeSkipped(SourceRange Range, SourceLocation) override {
    const char *Begin = SM.getCharacterData(Range.getBegin());
    const StringRef Text(Begin, SM.getCharacterData(Range.getEnd()) - Begin);
    Seen.MayUseLibrary |= Text.contains("include");
  }

  /// The user's files are not all listed after this pragma.
  void FileChanged(SourceLocation, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind, FileID) override {
    Seen.MayUseLibrary |= Reason == SystemHeaderPragma;
  }

private:
  SourceManager &SM;
  Sightings &Seen;
};

class SurveyAction : public PreprocessOnlyAction {
public:
  SurveyAction(const Compilation &Job, Sightings &Seen, UnitFacts &Unit)
      : Job(Job), Seen(Seen), Unit(Unit) {}

private:
  void ExecuteAction() override {
    Preprocessor &PP = getCompilerInstance().getPreprocessor();
    SourceManager &SM = PP.getSourceManager();
    PP.SetSuppressIncludeNotFoundError(Job.IsGuessed);
    defineSwitches(PP, Job);
    UnitRecorder Recorder(PP);
    PP.addPPCallbacks(std::make_unique<LibraryFinder>(SM, Seen));
    PreprocessOnlyAction::ExecuteAction();
    Unit = Recorder.withoutFacts();

    // A file can also declare what it uses by itself.
    for (const auto &File : Recorder.files())
      Seen.MayUseLibrary |= mentionsLibrary(SM.getBufferData(File.second));
  }

  const Compilation &Job;
  Sightings &Seen;
  UnitFacts &Unit;
};

} // namespace

static bool declaresOwnNames(const Vocabulary &Words) {
  return !Words.AllocationFunctions.empty() ||
         !Words.DeallocationFunctions.empty() ||
         !Words.DeviceOwningTypes.empty() || !Words.GuardTypes.empty() ||
         !Words.KeepingFunctions.empty();
}

Survey tensorlife::survey(const Compilation &Job, const Cache &Store) {
  Survey Result;
  Frontend Clang(Job, Store);
  if (!Clang.invocation())
    return Result;
  const std::optional<Digest> Options = libraryOptionsKey(Clang);
  if (!Options)
    return Result;
  Result.LibraryOptions = *Options;

  Sightings Seen;
  const bool IsClean =
      Clang.run(std::make_unique<SurveyAction>(Job, Seen, Result.Unparsed),
                &Result.Unparsed);
  for (const auto &[Rank, Header] : Seen.RankedHeaders) {
    Result.Headers.push_back(Header);
    Result.TorchHeaders += Rank < std::size(TorchOrder);
  }
  if (IsClean && !Seen.MayUseLibrary && !declaresOwnNames(Job.Words)) {
    Result.Unparsed.State = UnitFacts::Skipped;
    Result.Unparsed.InputKeys = {Store.share(Clang.inputs())};
  }
  return Result;
}
