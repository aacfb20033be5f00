//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides which options a shared precompiled header is built with.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/LibraryOptions.h"
#include "frontend/cxx/parse/Frontend.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

/// CMake defines one macro per shared library, and projects pass paths and
/// versions as strings.
static bool isOwnMacro(StringRef Definition) {
  const auto [Name, Value] = Definition.split('=');
  return Name.ends_with("_EXPORTS") || Value.starts_with("\"") ||
         Name == "TORCH_EXTENSION_NAME";
}

OwnOptions tensorlife::keepLibraryOptions(CompilerInvocation &Options,
                                          const Frontend &Clang) {
  OwnOptions Own;
  auto &Folders = Options.getHeaderSearchOpts().UserEntries;
  StringSet<> SystemFolders;
  for (HeaderSearchOptions::Entry &Folder : Folders) {
    if (Folder.IgnoreSysRoot)
      Folder.Path = Clang.absolute(Folder.Path);
    if (Folder.Group != frontend::Quoted && Folder.Group != frontend::Angled)
      SystemFolders.insert(Folder.Path);
  }
  erase_if(Folders, [&](const HeaderSearchOptions::Entry &Folder) {
    if (Folder.Group != frontend::Quoted && Folder.Group != frontend::Angled)
      return false;
    // Clang ignores -I for a folder that is also a system one.
    if (!SystemFolders.contains(Folder.Path))
      Own.IncludeFolders.push_back(Folder.Path);
    return true;
  });

  PreprocessorOptions &Preprocessing = Options.getPreprocessorOpts();
  erase_if(Preprocessing.Macros, [&](const auto &Macro) {
    if (!isOwnMacro(Macro.first))
      return false;
    Own.Macros.push_back(StringRef(Macro.first).split('=').first.str());
    return true;
  });
  // The driver includes Clang's own headers for CUDA in this way.
  erase_if(Preprocessing.Includes,
           [](StringRef Header) { return !Header.starts_with("__clang_"); });
  Preprocessing.MacroIncludes.clear();
  return Own;
}

std::optional<Digest> tensorlife::libraryOptionsKey(const Frontend &Clang) {
  CompilerInvocation Options(*Clang.invocation());
  if (!Options.getPreprocessorOpts().ImplicitPCHInclude.empty() ||
      !Options.getLangOpts().CPlusPlus ||
      Options.getHeaderSearchOpts().ImplicitModuleMaps ||
      !Options.getHeaderSearchOpts().VFSOverlayFiles.empty())
    return std::nullopt;

  keepLibraryOptions(Options, Clang);
  Options.getFrontendOpts().Inputs.clear();
  Options.getFrontendOpts().OutputFile.clear();
  Options.getDiagnosticOpts().Warnings.clear();
  Options.getLangOpts().CUID.clear();
  CodeGenOptions &Code = Options.getCodeGenOpts();
  for (std::string *OfThisFile :
       {&Code.MainFileName, &Code.DebugCompilationDir,
        &Code.CoverageCompilationDir, &Code.CoverageDataFile,
        &Code.CoverageNotesFile, &Code.DwarfDebugFlags, &Code.SplitDwarfFile,
        &Code.SplitDwarfOutput, &Code.RecordCommandLine})
    OfThisFile->clear();
  return keyFor("library options", Options.getCC1CommandLine());
}

void tensorlife::usePrecompiledHeader(CompilerInvocation &Options,
                                      StringRef Path) {
  PreprocessorOptions &Preprocessing = Options.getPreprocessorOpts();
  Preprocessing.ImplicitPCHInclude = Path;
  // Clang would go by the files' times, and insist on equal options.
  Preprocessing.DisablePCHOrModuleValidation =
      DisableValidationForModuleKind::PCH;
}
