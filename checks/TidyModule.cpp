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

#include "analysis/Linker.h"
#include "analysis/lowering/Lower.h"
#include "analysis/lowering/UnseenCode.h"
#include "checks/Checks.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "clang/Lex/Preprocessor.h"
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
  void enable(StringRef Check) { Enabled.insert(Check); }

  void attach(Preprocessor &PP) {
    if (Sources)
      return;
    Sources.emplace(Facts, PP.getSourceManager(), PP.getLangOpts());
    PP.addPPCallbacks(recordUnseenCode(Facts, *Sources));
  }

  const Findings &findings(ASTContext &AST) {
    // What Clang could not parse may hold the read that makes code correct.
    if (!std::exchange(HasRun, true) && Sources &&
        !AST.getDiagnostics().hasUncompilableErrorOccurred()) {
      lowerTranslationUnit(AST, *Sources, Facts, {});
      Found = runChecks(link({Facts}, /*IsWhole=*/false),
                        [&](StringRef Name) { return Enabled.contains(Name); });
    }
    return Found;
  }

  SourceLocation toClang(Location L) const { return Sources->toClang(L); }

private:
  llvm::StringSet<> Enabled;
  Program Facts;
  std::optional<SourceMap> Sources;
  Findings Found;
  bool HasRun = false;
};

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

  void registerPPCallbacks(const SourceManager &, Preprocessor *PP,
                           Preprocessor *) override {
    Analysis->attach(*PP);
  }

  void registerMatchers(ast_matchers::MatchFinder *Finder) override {
    Finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult &Result) override {
    for (const Finding &F : Analysis->findings(*Result.Context)) {
      if (F.Check != Name)
        continue;
      emit(F.At, F.Message, F.Fix, DiagnosticIDs::Warning);
      for (const Note &N : F.Notes)
        emit(N.At, N.Text, N.Suggestion, DiagnosticIDs::Note);
    }
  }

private:
  void emit(Location At, StringRef Text, const Edits &Changes,
            DiagnosticIDs::Level Level) {
    // The text quotes the user's code, so it is no format string.
    const DiagnosticBuilder Diagnostic =
        diag(Analysis->toClang(At), "%0", Level);
    Diagnostic << Text;
    for (const Edit &Change : Changes) {
      const SourceLocation Begin = Analysis->toClang(Change.At);
      Diagnostic << FixItHint::CreateReplacement(
          CharSourceRange::getCharRange(
              Begin, Begin.getLocWithOffset(static_cast<int>(Change.Length))),
          Change.Text);
    }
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
            // A file's checks are made together, and die before the next's.
            thread_local std::weak_ptr<SharedAnalysis> Current;
            std::shared_ptr<SharedAnalysis> Analysis = Current.lock();
            if (!Analysis)
              Current = Analysis = std::make_shared<SharedAnalysis>();
            return std::make_unique<TensorCheck>(Name, Context, Analysis);
          });
  }
};

} // namespace

static const ClangTidyModuleRegistry::Add<TensorModule>
    Registration("tensorlife-module",
                 "Finds tensor-lifetime bugs in libtorch code.");

} // namespace tensorlife
