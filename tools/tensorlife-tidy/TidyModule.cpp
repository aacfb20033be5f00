//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Presents the checks to clang-tidy.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife-tidy/TidyModule.h"
#include "checks/Checks.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "frontend/Options.h"
#include "frontend/cxx/SkippedBodies.h"
#include "frontend/cxx/UnitRecorder.h"
#include "project/StoredProject.h"
#include "project/join/Join.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Config/llvm-config.h"
#if LLVM_VERSION_MAJOR < 22
#include "clang-tidy/ClangTidyModuleRegistry.h"
#endif

using namespace clang;
using namespace clang::tidy;

namespace tensorlife {
namespace {

/// The one analysis of a translation unit, which its checks share.
class SharedAnalysis {
public:
  /// A file's checks are made together, and die before the next file's.
  static thread_local std::weak_ptr<SharedAnalysis> Current;

  explicit SharedAnalysis(ClangTidyContext &Context);

  void enable(StringRef Check) { Enabled.insert(Check); }

  void attach(Preprocessor &PP) {
    if (Recorder)
      return;
    Recorder.emplace(PP);
    SM = &PP.getSourceManager();
  }

  const Reports &findings(ASTContext &AST) {
    // What Clang could not parse may hold the read that makes code correct.
    if (!std::exchange(HasRun, true) && Recorder &&
        !AST.getDiagnostics().hasUncompilableErrorOccurred())
      analyse(AST);
    return Found;
  }

  SourceLocation toClang(const Position &At);

  SharedOptions Options;

private:
  void analyse(ASTContext &AST);

  const ClangTidyContext &Context;
  llvm::StringSet<> Enabled;
  std::optional<UnitRecorder> Recorder;
  SourceManager *SM = nullptr;
  Reports Found;
  bool HasRun = false;
};

thread_local std::weak_ptr<SharedAnalysis> SharedAnalysis::Current;

class TensorCheck : public ClangTidyCheck {
public:
  TensorCheck(StringRef Name, ClangTidyContext *Context,
              std::shared_ptr<SharedAnalysis> Shared)
      : ClangTidyCheck(Name, Context), Name(Name), Analysis(std::move(Shared)) {
    Analysis->enable(Name);
  }

  bool isLanguageVersionSupported(const LangOptions &Language) const override {
    return Language.CPlusPlus;
  }

  void storeOptions(ClangTidyOptions::OptionMap &Map) override {
    for (const StringRef Option : SharedOptions::names())
      Map[(OptionScope + "." + Option).str()] =
          ClangTidyOptions::ClangTidyValue(Analysis->Options.get(Option));
  }

  void registerPPCallbacks(const SourceManager &, Preprocessor *PP,
                           Preprocessor *) override {
    Analysis->attach(*PP);
  }

  void registerMatchers(ast_matchers::MatchFinder *Finder) override {
    Finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult &Result) override {
    for (const Report &R : Analysis->findings(*Result.Context)) {
      if (R.Check != Name || R.isLighterThan(Analysis->Options.MinWeight))
        continue;
      emit(R.Message, DiagnosticIDs::Warning);
      for (const Remark &Note : R.Notes)
        emit(Note, DiagnosticIDs::Note);
    }
  }

private:
  void emit(const Remark &R, DiagnosticIDs::Level Level) {
    std::vector<FixItHint> Hints;
    for (const TextEdit &Change : R.Edits) {
      const SourceLocation Begin = Analysis->toClang(Change.At);
      Hints.push_back(FixItHint::CreateReplacement(
          CharSourceRange::getCharRange(
              Begin, Begin.getLocWithOffset(static_cast<int>(Change.Length))),
          Change.Text));
    }
    // The text quotes the user's code, so it is no format string.
    diag(Analysis->toClang(R.At), "%0", Level) << R.Text << Hints;
  }

  const std::string Name;
  const std::shared_ptr<SharedAnalysis> Analysis;
};

class TensorModule : public ClangTidyModule {
public:
  void addCheckFactories(ClangTidyCheckFactories &Factories) override {
    for (const CheckInfo &Check : allChecks())
      Factories.registerCheckFactory(
          Check.Name, [](StringRef Name, ClangTidyContext *Context) {
            std::shared_ptr<SharedAnalysis> Analysis =
                SharedAnalysis::Current.lock();
            if (!Analysis)
              SharedAnalysis::Current = Analysis =
                  std::make_shared<SharedAnalysis>(*Context);
            return std::make_unique<TensorCheck>(Name, Context, Analysis);
          });
  }
};

/// A check has no say in the parse, but a plugin action has. Clang sets these
/// up after clang-tidy has made the file's checks.
class SkipLibraryBodies : public PluginASTAction {
  struct Consumer : ConstructorDefiner {
    bool shouldSkipFunctionBody(Decl *D) override { return isBodyUnused(D); }
  };

  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &) override {
    const std::shared_ptr<SharedAnalysis> Analysis =
        SharedAnalysis::Current.lock();
    if (!Analysis)
      return false;
    Skips = Analysis->Options.SkipLibraryBodies;
    // A precompiled header may have been built without them.
    return Skips || !Compiler.getPreprocessorOpts().ImplicitPCHInclude.empty();
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    if (!Skips)
      return std::make_unique<ConstructorDefiner>();
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<Consumer>();
  }

  bool Skips = false;
};

} // namespace

SharedAnalysis::SharedAnalysis(ClangTidyContext &Context) : Context(Context) {
  // Reading through a view tells --verify-config that the options exist.
  const ClangTidyCheck::OptionsView View(
      OptionScope, Context.getOptions().CheckOptions, &Context);
  for (const StringRef Name : SharedOptions::names())
    if (const std::optional<StringRef> Value = View.get(Name))
      if (llvm::Error E = Options.set(Name, *Value))
        Context.configurationDiag("invalid option '%0.%1': %2")
            << OptionScope << Name << toString(std::move(E));
}

/// The text of \p Source as it was parsed, if it is part of \p Unit.
static std::optional<StringRef> parsedText(const ParsedUnit &Unit,
                                           const UnitSource &Source) {
  const FileID File = Unit.Recorder.files().lookup(Source.Path);
  if (File.isInvalid())
    return std::nullopt;
  return Unit.AST.getSourceManager().getBufferData(File);
}

Reports analyseAlone(const ParsedUnit &Unit, const UnitFacts &Facts) {
  // Alone, the unit needs nothing that could have changed since its parse.
  return cantFail(
      Join(&Facts, /*ListsEveryFile=*/false)
          .run(
              Unit.Checks, /*Focus=*/{},
              [&](const UnitSource &File) { return parsedText(Unit, File); },
              /*Source=*/Cache(), /*Sink=*/Cache()));
}

/// Checks \p Own with the facts that the command stored for the other files of
/// its project, if those are current.
static std::optional<Reports> analyseInProject(const ParsedUnit &Unit,
                                               const UnitFacts &Own) {
  const Cache Store(Cache::defaultFolder());
  Disk Files(Store);
  const auto Project = StoredProject::find(Own.MainFile, Store, Files);
  const auto Others =
      Project ? Project->loadOthers(Own, Store, Files) : std::nullopt;
  if (!Others)
    return std::nullopt;

  std::vector<const UnitFacts *> Units{&Own};
  append_range(Units, llvm::make_pointer_range(*Others));
  std::vector<std::string> Focus;
  Focus.reserve(Own.Sources.size());
  for (const UnitSource &Source : Own.Sources)
    Focus.push_back(Source.Path);
  auto TextOf = [&](const UnitSource &Source) {
    const std::optional<StringRef> Parsed = parsedText(Unit, Source);
    return Parsed ? Parsed : Files.textOf(Source.Path, Source.Content);
  };
  return expectedToOptional(
      Join(Units, /*ListsEveryFile=*/true)
          .run(Unit.Checks, Focus, TextOf, Store, /*Sink=*/Cache()));
}

static Reports analyseForClangTidy(const ParsedUnit &Unit) {
  const UnitFacts Own = Unit.Recorder.lower(Unit.AST, Unit.Words);
  std::optional<Reports> All = analyseInProject(Unit, Own);
  if (!All)
    return analyseAlone(Unit, Own);
  llvm::erase_if(*All, [&](const Report &R) {
    return !Own.findSource(R.Message.At.Path);
  });
  return std::move(*All);
}

static UnitAnalyser *AnalyseUnit = analyseForClangTidy;

void replaceUnitAnalyser(UnitAnalyser &Analyse) { AnalyseUnit = Analyse; }

void SharedAnalysis::analyse(ASTContext &AST) {
  std::vector<std::string> Checks;
  for (const CheckInfo &Check : allChecks())
    if (Enabled.contains(Check.Name))
      Checks.push_back(Check.Name.str());
  llvm::sort(Checks);
  Found = AnalyseUnit(
      {AST, *Recorder, Options.Words, Checks, Context.getOptions()});
}

SourceLocation SharedAnalysis::toClang(const Position &At) {
  FileID File = Recorder->files().lookup(At.Path);
  if (File.isInvalid())
    if (const OptionalFileEntryRef Other =
            SM->getFileManager().getOptionalFileRef(At.Path))
      File = SM->getOrCreateFileID(*Other, SrcMgr::C_User);
  return File.isValid() ? SM->getComposedLoc(File, At.Offset)
                        : SourceLocation();
}

static const ClangTidyModuleRegistry::Add<TensorModule>
    Registration("tensorlife-module",
                 "Finds tensor-lifetime bugs in libtorch code.");

static const FrontendPluginRegistry::Add<SkipLibraryBodies>
    SkippingRegistration("tensorlife-skip-library-bodies",
                         "Skips the function bodies in system headers.");

} // namespace tensorlife
