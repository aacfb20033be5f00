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

#include "checks/Checks.h"
#include "checks/Options.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "store/Join.h"
#include "store/StoredProject.h"
#include "store/UnitRecorder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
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
  std::optional<StringRef> textOf(const UnitSource &Source, Disk &Files) const;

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
      if (R.Check != Name)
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
  struct Consumer : ASTConsumer {
    bool shouldSkipFunctionBody(Decl *D) override { return isBodyUnused(D); }
  };

  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    const std::shared_ptr<SharedAnalysis> Analysis =
        SharedAnalysis::Current.lock();
    return Analysis && Analysis->Options.SkipLibraryBodies;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<Consumer>();
  }
};

} // namespace

SharedAnalysis::SharedAnalysis(ClangTidyContext &Context) {
  // Reading through a view tells --verify-config that the options exist.
  const ClangTidyCheck::OptionsView View(
      OptionScope, Context.getOptions().CheckOptions, &Context);
  for (const StringRef Name : SharedOptions::names())
    if (const std::optional<StringRef> Value = View.get(Name))
      if (llvm::Error E = Options.set(Name, *Value))
        Context.configurationDiag("invalid option '%0.%1': %2")
            << OptionScope << Name << toString(std::move(E));
}

std::optional<StringRef> SharedAnalysis::textOf(const UnitSource &Source,
                                                Disk &Files) const {
  if (const FileID Own = Recorder->files().lookup(Source.Path); Own.isValid())
    return SM->getBufferData(Own);
  return Files.textOf(Source.Path, Source.Content);
}

void SharedAnalysis::analyse(ASTContext &AST) {
  const UnitFacts Own = Recorder->lower(AST, Options.Words);
  std::vector<std::string> Checks;
  for (const CheckInfo &Check : allChecks())
    if (Enabled.contains(Check.Name))
      Checks.push_back(Check.Name.str());
  llvm::sort(Checks);

  std::vector<std::string> Focus;
  Focus.reserve(Own.Sources.size());
  for (const UnitSource &Source : Own.Sources)
    Focus.push_back(Source.Path);

  const Cache Store(Cache::defaultFolder());
  Disk Files(Store);
  auto Run = [&](const Join &Joined) {
    return Joined.run(
        Checks, Focus,
        [&](const UnitSource &Source) { return textOf(Source, Files); }, Store,
        /*Sink=*/Cache());
  };

  std::optional<Reports> All;
  if (const auto Project = StoredProject::find(Own.MainFile, Store, Files))
    if (const auto Others = Project->loadOthers(Own, Store, Files)) {
      std::vector<const UnitFacts *> Units{&Own};
      append_range(Units, llvm::make_pointer_range(*Others));
      All = expectedToOptional(Run(Join(Units, /*ListsEveryFile=*/true)));
    }
  // Alone, the unit needs nothing that could have changed since its parse.
  if (!All)
    All = cantFail(Run(Join(&Own, /*ListsEveryFile=*/false)));

  for (Report &R : *All)
    if (Own.findSource(R.Message.At.Path))
      Found.push_back(std::move(R));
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
