//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Precompiles library headers, and notes what they depend on.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/HeaderLayer.h"
#include "frontend/cxx/parse/Frontend.h"
#include "frontend/cxx/parse/LibraryOptions.h"
#include "frontend/cxx/parse/MacroWatcher.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/FileSystem.h"
#include <ctime>
#include <set>

using namespace clang;
using namespace llvm;
using namespace tensorlife;

namespace {

/// Follows each root as if it came first, to see where it meets another's
/// macros.
class LayerRecorder : public MacroWatcher {
public:
  LayerRecorder(Preprocessor &PP, LayerStack Below, HeaderLayer &Layer)
      : MacroWatcher(PP, Below), Layer(Layer) {}

  void finish();

private:
  void included(SourceLocation From, StringRef Name, NameHash File) override;
  void used(const Token &Name, const MacroInfo &Macro, bool IsTest) override {
    if (IsTest)
      noteIfForeign(Name, Macro);
  }
  void changed(const Token &Name, const MacroInfo *Before) override {
    if (Before)
      noteIfForeign(Name, *Before);
  }
  void noteIfForeign(const Token &Name, const MacroInfo &Macro) {
    if (!isReserved(Name) && !isVisible(Macro))
      Contested.insert(hashOf(Name));
  }

  HeaderLayer &Layer;
  std::set<Inclusion> Inclusions;
  std::set<std::string> SearchedNames;
  std::set<NameHash> Contested;
};

/// Clang leaves the virtual methods of class templates to the end of each file
/// that uses a precompiled header, which costs a tenth of a second every time.
class VirtualMethodInstantiator : public SemaConsumer {
  void InitializeSema(Sema &S) override { Actions = &S; }
  void HandleTranslationUnit(ASTContext &) override {
    while (Actions->DefineUsedVTables())
      Actions->PerformPendingInstantiations();
  }

  Sema *Actions = nullptr;
};

class BuildAction : public GeneratePCHAction {
public:
  BuildAction(LayerStack Below, HeaderLayer &Layer)
      : Below(Below), Layer(Layer) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    std::vector<std::unique_ptr<ASTConsumer>> Steps;
    Steps.push_back(std::make_unique<VirtualMethodInstantiator>());
    Steps.push_back(GeneratePCHAction::CreateASTConsumer(Compiler, File));
    if (!Steps.back())
      return nullptr;
    return std::make_unique<MultiplexConsumer>(std::move(Steps));
  }

  void ExecuteAction() override {
    Preprocessor &PP = getCompilerInstance().getPreprocessor();
    auto Owned = std::make_unique<LayerRecorder>(PP, Below, Layer);
    LayerRecorder &Recorder = *Owned;
    PP.addPPCallbacks(std::move(Owned));
    GeneratePCHAction::ExecuteAction();
    Recorder.finish();
  }

  LayerStack Below;
  HeaderLayer &Layer;
};

} // namespace

void LayerRecorder::included(SourceLocation From, StringRef Name,
                             NameHash File) {
  SearchedNames.insert(Name.str());
  if (SM.isWrittenInMainFile(From)) {
    Layer.Roots.push_back(File);
    forgetVisibleFiles();
    return;
  }
  const Inclusion Edge{fileAt(From), File};
  if (Inclusions.insert(Edge).second)
    addInclusion(Edge);
}

void LayerRecorder::finish() {
  append_range(Layer.Inclusions, Inclusions);
  append_range(Layer.SearchedNames, SearchedNames);
  append_range(Layer.Contested, Contested);
  for (const auto &Entry : PP.getIdentifierTable())
    Layer.Identifiers.push_back(hashName(Entry.getKey()));
  llvm::sort(Layer.Identifiers);
}

std::optional<HeaderLayer> tensorlife::buildLayer(const Compilation &Job,
                                                  LayerStack Below,
                                                  ArrayRef<std::string> Headers,
                                                  const Cache &Store) {
  Frontend Clang(Job, Store);
  if (!Clang.invocation())
    return std::nullopt;
  CompilerInvocation &Options = *Clang.invocation();
  keepLibraryOptions(Options, Clang);

  HeaderLayer Layer;
  for (const HeaderLayer *Lower : Below)
    Layer.HeadersBelow += Lower->Roots.size();
  if (!Below.empty()) {
    Layer.PathBelow = Store.pathOf(Below.back()->Precompiled);
    usePrecompiledHeader(Options, Layer.PathBelow);
  }

  std::string Text;
  for (const std::string &Header : Headers)
    Text += "#include <" + Header + ">\n";
  FrontendOptions &Output = Options.getFrontendOpts();
  Output.Inputs = {FrontendInputFile(MemoryBufferRef(Text, "<shared headers>"),
                                     Output.DashX.getHeader())};
  const std::string Scratch = Store.scratchPath();
  Output.OutputFile = Scratch;
  Output.ProgramAction = frontend::GeneratePCH;
  Output.SkipFunctionBodies = true;
  // Another machine has the same headers with other times.
  Output.IncludeTimestamps = false;
  Options.getLangOpts().PCHInstantiateTemplates = true;
  Options.getPreprocessorOpts().WriteCommentListToPCH = false;

  Layer.Compiles = Clang.run(std::make_unique<BuildAction>(Below, Layer));
  Layer.InputKey = Store.share(Clang.inputs());
  if (!Layer.Compiles) {
    (void)sys::fs::remove(Scratch);
    // An error with no place is about the disk, and may not come again.
    if (Clang.Errors.empty() || Clang.Errors.front().Message.At.Path.empty())
      return std::nullopt;
    return Layer;
  }
  const std::optional<Digest> Precompiled = Store.adopt(Scratch);
  if (!Precompiled)
    return std::nullopt;
  Layer.Precompiled = *Precompiled;
  Layer.Milliseconds = std::clock() / (CLOCKS_PER_SEC / 1000);
  return Layer;
}
