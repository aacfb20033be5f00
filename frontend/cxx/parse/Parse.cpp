//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tries a parse with shared headers, and falls back to one without.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/Parse.h"
#include "frontend/cxx/SkippedBodies.h"
#include "frontend/cxx/UnitRecorder.h"
#include "frontend/cxx/parse/Frontend.h"
#include "frontend/cxx/parse/LibraryOptions.h"
#include "frontend/cxx/parse/SharingGuard.h"
#include "frontend/cxx/standins/StandIns.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

/// nvcc accepts more in device code than Clang does, and none of it matters.
static bool isDeviceCode(const Decl *D) {
  const FunctionDecl *Function = D->getAsFunction();
  return Function && (Function->hasAttr<CUDAGlobalAttr>() ||
                      (Function->hasAttr<CUDADeviceAttr>() &&
                       !Function->hasAttr<CUDAHostAttr>()));
}

namespace {

class BodySkipper : public ConstructorDefiner {
public:
  BodySkipper(bool SkipsLibraries, const std::string &Objection)
      : SkipsLibraries(SkipsLibraries), Objection(Objection) {}

  /// After an objection to the shared headers, the rest would be for nothing.
  bool HandleTopLevelDecl(DeclGroupRef) override { return Objection.empty(); }

  bool shouldSkipFunctionBody(Decl *D) override {
    return (SkipsLibraries && isBodyUnused(D)) || isDeviceCode(D);
  }

private:
  bool SkipsLibraries;
  const std::string &Objection;
};

/// What the parses of a file with guessed flags pass on to each other.
struct Recovery {
  StandIns Names;
  /// The names that one parse lacks can hide others from it.
  unsigned ParsesLeft = 4;
  bool HasLearnt = false;
};

class LowerAction : public ASTFrontendAction {
public:
  LowerAction(const Compilation &Job, LayerStack Layers, bool SkipsLibraries,
              Recovery &Guessing, ParsedUnit &Result)
      : Job(Job), Layers(Layers), SkipsLibraries(SkipsLibraries),
        Guessing(Guessing), Result(Result) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<BodySkipper>(SkipsLibraries, Result.Objection);
  }

  void ExecuteAction() override {
    CompilerInstance &Compiler = getCompilerInstance();
    Preprocessor &PP = Compiler.getPreprocessor();
    if (Job.IsGuessed) {
      defineSwitches(PP, Job);
      Guessing.Names.install(PP);
    }
    Recorder.emplace(PP);
    if (!Layers.empty())
      guardSharing(PP, Layers, Result.Objection);
    ASTFrontendAction::ExecuteAction();

    ASTContext &AST = Compiler.getASTContext();
    // The layers hold nothing of the user's, so the search for that need not
    // load their thousands of declarations.
    if (!Layers.empty())
      AST.getTranslationUnitDecl()->setHasExternalLexicalStorage(false);
    if (Job.IsGuessed) {
      if (Result.Objection.empty())
        learnOrLower(PP, AST);
    } else if (Compiler.getDiagnostics().hasErrorOccurred()) {
      // What Clang could not parse may hold the read that makes code correct.
      Result.Unit = Recorder->withoutFacts();
    } else if (!Compiler.getLangOpts().CPlusPlus) {
      Result.Unit = Recorder->withoutFacts();
      Result.Unit.State = UnitFacts::Lowered;
    } else if (Result.Objection.empty()) {
      Result.Unit = Recorder->lower(AST, Job.Words);
    }
  }

  void learnOrLower(Preprocessor &PP, ASTContext &AST) {
    StandIns &Names = Guessing.Names;
    Guessing.HasLearnt =
        --Guessing.ParsesLeft && Names.learn(PP, Recorder->userFiles());
    if (Guessing.HasLearnt)
      return;
    Result.Unit = Recorder->lowerInPart(AST, Job.Words, Names.errors());
    for (FunctionCoverage &F : Result.Unit.Coverage)
      if (F.IsPartial)
        F.Lacks = Names.headersFor(
            PP.getSourceManager()
                .getBufferData(Recorder->files().lookup(F.Begin.Path))
                .slice(F.Begin.Offset, F.End));
  }

  const Compilation &Job;
  LayerStack Layers;
  bool SkipsLibraries;
  Recovery &Guessing;
  ParsedUnit &Result;
  std::optional<UnitRecorder> Recorder;
};

} // namespace

/// The result counts only if it has no objection, and nothing was learnt.
static ParsedUnit attempt(const Compilation &Job, LayerStack Layers,
                          const Cache &Store, Recovery &Guessing) {
  ParsedUnit Result;
  Result.LayersUsed = Layers.size();
  Frontend Clang(Job, Store);
  if (!Clang.invocation()) {
    Result.Unit.Errors = std::move(Clang.Errors);
    return Result;
  }

  Inputs Probed;
  if (!Layers.empty()) {
    CompilerInvocation Shared(*Clang.invocation());
    Result.Objection =
        objectToOptions(keepLibraryOptions(Shared, Clang), Layers, Probed);
    if (!Result.Objection.empty())
      return Result;
    usePrecompiledHeader(*Clang.invocation(),
                         Store.pathOf(Layers.back()->Precompiled));
  }

  if (Job.IsGuessed)
    Clang.OnError = [&](const Diagnostic &D) { Guessing.Names.noteError(D); };
  if (!Clang.run(std::make_unique<LowerAction>(
                     Job, Layers, Store.isEnabled() || Job.IsGuessed, Guessing,
                     Result),
                 &Result.Unit) &&
      !Job.IsGuessed) {
    Result.Unit.State = UnitFacts::Failed;
    if (!Layers.empty() && !Clang.LacksHeader && Result.Objection.empty())
      Result.Objection =
          "it does not compile with them" +
          (Clang.Errors.empty() ? ""
                                : ": " + Clang.Errors.front().Message.Text);
  }
  if (!Result.Objection.empty() || Guessing.HasLearnt)
    return Result;

  Result.Unit.Errors = std::move(Clang.Errors);
  Result.Unit.InputKeys = {Store.share(Clang.inputs()), Store.share(Probed)};
  for (const HeaderLayer *Layer : Layers)
    Result.Unit.InputKeys.push_back(Layer->InputKey);
  return Result;
}

ParsedUnit tensorlife::parse(const Compilation &Job, LayerStack Layers,
                             const Cache &Store) {
  Recovery Guessing;
  std::string FirstObjection;
  while (true) {
    ParsedUnit Result = attempt(Job, Layers, Store, Guessing);
    if (std::exchange(Guessing.HasLearnt, false))
      continue;
    if (Result.Objection.empty()) {
      Result.Objection = std::move(FirstObjection);
      return Result;
    }
    if (FirstObjection.empty())
      FirstObjection = std::move(Result.Objection);
    // The bottom layer saves nearly all of the time.
    Layers = Layers.take_front(Layers.size() > 1 ? 1 : 0);
  }
}
