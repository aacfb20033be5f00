//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Changes a few of clangd's defaults.
///
/// clangd is installed as archives without headers, and takes no extensions. So
/// the linker's --wrap sends its calls of these functions here. The build reads
/// their symbols from this file. A symbol spells out its parameters, so a
/// clangd that has changed one fails to link. It says nothing of the result, so
/// run test/editor against each new version of LLVM.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "clang-tidy/GlobList.h"
#include "frontend/cxx/commands/ClangCommand.h"
#include "frontend/cxx/commands/Nvcc.h"
#include "project/Configuration.h"
#include "support/Installation.h"
#include "support/Paths.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using clang::tidy::ClangTidyOptions;
using clang::tooling::CompileCommand;

/// Declares \p Name, which clangd calls in place of \p Symbol, and the original
/// as real::Name.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TENSORLIFE_WRAP(Result, Name, Parameters, Symbol)                      \
  namespace real {                                                             \
  Result Name Parameters asm("__real_" Symbol);                                \
  }                                                                            \
  Result Name Parameters asm("__wrap_" Symbol)
// NOLINTEND(bugprone-macro-parentheses)

namespace tensorlife::hooks {

// clangd's types, of which only references pass through here.
class CommandMangler;
class ThreadsafeFS;
struct PublishDiagnosticsParams;
struct SymbolIndex {};

using TidyProvider = unique_function<void(ClangTidyOptions &, StringRef) const>;
using TidyProviderRef = function_ref<void(ClangTidyOptions &, StringRef)>;

TENSORLIFE_WRAP(std::optional<bool>, isFastTidyCheck, (StringRef),
                "_ZN5clang6clangd15isFastTidyCheckEN4llvm9StringRefE");
TENSORLIFE_WRAP(TidyProvider, provideClangTidyFiles, (ThreadsafeFS &),
                "_ZN5clang6clangd21provideClangTidyFilesERNS0_12ThreadsafeFSE");
TENSORLIFE_WRAP(json::Value, toJSON, (const PublishDiagnosticsParams &),
                "_ZN5clang6clangd6toJSONERKNS0_24PublishDiagnosticsParamsE");
// clang-format off
TENSORLIFE_WRAP(ClangTidyOptions, getTidyOptionsForFile, (TidyProviderRef, StringRef),
                "_ZN5clang6clangd21getTidyOptionsForFileEN4llvm12function_refIFvRNS_4tidy16ClangTidyOptionsENS1_9StringRefEEEES6_");
TENSORLIFE_WRAP(void, mangle, (const CommandMangler &, CompileCommand &, StringRef),
                "_ZNK5clang6clangd14CommandManglerclERNS_7tooling14CompileCommandEN4llvm9StringRefE");
// clang-format on

/// The remote index would bring in gRPC. clangd copes with a missing one.
std::unique_ptr<SymbolIndex> getRemoteIndex(StringRef Address, StringRef) asm(
    "_ZN5clang6clangd6remote9getClientEN4llvm9StringRefES3_");

static bool isOurCheck(StringRef Name) {
  return any_of(allChecks(),
                [&](const CheckInfo &Check) { return Check.Name == Name; });
}

/// clangd drops every check that it does not know to be fast.
std::optional<bool> isFastTidyCheck(StringRef Check) {
  return isOurCheck(Check) ? true : real::isFastTidyCheck(Check);
}

/// Reads .clang-tidy as the command does: a list that was written for other
/// modules leaves our checks on. What .clangd says is appended later, and wins.
TidyProvider provideClangTidyFiles(ThreadsafeFS &Files) {
  return [Read = real::provideClangTidyFiles(Files)](ClangTidyOptions &Options,
                                                     StringRef File) {
    Read(Options, File);
    if (Options.Checks.value_or("").empty())
      return;
    const clang::tidy::GlobList Enabled("tensor-*," +
                                        relevantGlobs(*Options.Checks));
    for (const CheckInfo &Check : allChecks())
      if (Enabled.contains(Check.Name))
        *Options.Checks += ("," + Check.Name).str();
  };
}

/// Puts our checks first in the list, where anything else overrules them.
ClangTidyOptions getTidyOptionsForFile(TidyProviderRef Provider,
                                       StringRef File) {
  ClangTidyOptions Options = real::getTidyOptionsForFile(Provider, File);
  // There is none under --clang-tidy=false.
  if (Provider)
    Options.Checks = "tensor-*," + Options.Checks.value_or("");
  return Options;
}

/// clangd would link each finding to a page on LLVM's site.
json::Value toJSON(const PublishDiagnosticsParams &Published) {
  json::Value Result = real::toJSON(Published);
  for (json::Value &Entry : *Result.getAsObject()->getArray("diagnostics")) {
    json::Object &Diagnostic = *Entry.getAsObject();
    const StringRef Check = Diagnostic.getString("code").value_or("");
    if (!isOurCheck(Check))
      continue;
    std::string Page =
        "file://" + percentEncoded(sharedFile("docs/checks/" + Check + ".md"));
    Diagnostic["codeDescription"] = json::Object{{"href", std::move(Page)}};
  }
  return Result;
}

static void translate(CompileCommand &Command) {
  if (!compilesCxx(Command))
    return;
  if (Error E = toClangCommand(Command).moveInto(Command.CommandLine))
    errs() << ("cannot translate the command for '" + Command.Filename +
               "': " + toString(std::move(E)) + "\n");
}

/// Parses a file with the flags that the command would use.
void mangle(const CommandMangler &Mangler, CompileCommand &Command,
            StringRef File) {
  // clangd would garble nvcc's flags. Others wait for it, so that the edits in
  // .clangd find the flags as the build wrote them.
  const bool IsNvcc =
      !Command.CommandLine.empty() && isNvcc(Command.CommandLine.front());
  if (IsNvcc)
    translate(Command);
  real::mangle(Mangler, Command, File);
  if (!IsNvcc && !Command.CommandLine.empty())
    translate(Command);
}

std::unique_ptr<SymbolIndex> getRemoteIndex(StringRef Address, StringRef) {
  errs() << ("cannot use the remote index at " + Address +
             ": tensorlife-clangd is built without gRPC\n")
                .str();
  return nullptr;
}

} // namespace tensorlife::hooks
