//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A plugin action that takes part in the parse of each preamble.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife-clangd/Preamble.h"
#include "frontend/cxx/SkippedBodies.h"
#include "frontend/cxx/survey/UnseenCode.h"
#include "matchers/Library.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;
using namespace tensorlife;

bool tensorlife::includesCheckedLibrary(ASTContext &AST) {
  static constexpr llvm::StringLiteral Landmarks[] = {
      "c10", "cudaError_t", "cudaMalloc", "PyGC_Disable"};
  return llvm::any_of(Landmarks, [&](StringRef Name) {
    return !AST.getTranslationUnitDecl()->lookup(&AST.Idents.get(Name)).empty();
  });
}

namespace {

/// clangd skips every function body in a preamble, and guards and loops often
/// live in a project's headers. Code that comes before the libraries cannot use
/// them, so other projects pay nothing.
struct KeepProjectBodies : ConstructorDefiner {
  bool shouldSkipFunctionBody(Decl *D) override {
    return isLibrary(D) || !includesCheckedLibrary(D->getASTContext());
  }
};

/// clangd goes on using a preamble for a while after a header has changed on
/// the disk. The checks read headers' text, which has to match the AST.
class EmbedProjectHeaders : public PPCallbacks {
public:
  explicit EmbedProjectHeaders(SourceManager &SM) : SM(SM) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason Reason,
                        SrcMgr::CharacteristicKind Kind, FileID,
                        SourceLocation) override {
    if (Reason == LexedFileChangeReason::EnterFile && !isSystem(Kind) &&
        File != SM.getMainFileID())
      if (const OptionalFileEntryRef Header = SM.getFileEntryRefForID(File))
        SM.setFileIsTransient(*Header);
  }

private:
  SourceManager &SM;
};

class PreambleAction : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &) override {
    return Compiler.getPreprocessorOpts().GeneratePreamble;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    Preprocessor &PP = Compiler.getPreprocessor();
    PP.addPPCallbacks(
        std::make_unique<EmbedProjectHeaders>(Compiler.getSourceManager()));
    PP.addPPCallbacks(keepUnseenCode(PP));
    return std::make_unique<KeepProjectBodies>();
  }
};

/// The rest of the file makes up for the bodies that its preamble lacks.
class AfterPreambleAction : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &) override {
    return Compiler.getPreprocessorOpts().PrecompiledPreambleBytes.first &&
           Compiler.getFrontendOpts().CodeCompletionAt.FileName.empty();
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ConstructorDefiner>();
  }
};

} // namespace

static const FrontendPluginRegistry::Add<AfterPreambleAction>
    AfterRegistration("tensorlife-after-preamble",
                      "Defines the constructors that only libraries call.");
static const FrontendPluginRegistry::Add<PreambleAction>
    Registration("tensorlife-preamble",
                 "Keeps the text and the bodies of the project's headers.");
