//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows the include graph of precompiled headers as a parse goes on.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/MacroWatcher.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

MacroWatcher::MacroWatcher(Preprocessor &PP, LayerStack Layers)
    : PP(PP), SM(PP.getSourceManager()) {
  for (const HeaderLayer *Layer : Layers)
    for (const Inclusion Edge : Layer->Inclusions)
      addInclusion(Edge);
  forgetVisibleFiles();
}

NameHash tensorlife::hashName(StringRef Name) {
  // DenseMap keeps the two largest values for itself.
  return xxh3_64bits(Name) >> 1;
}

NameHash MacroWatcher::hashOf(const Token &Name) {
  return hashName(Name.getIdentifierInfo()->getName());
}

NameHash MacroWatcher::identify(FileEntryRef File) {
  const auto [Known, IsNew] = FileHashes.try_emplace(&File.getFileEntry());
  if (IsNew) {
    SmallString<256> Path = File.getName();
    SM.getFileManager().makeAbsolutePath(Path);
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    Known->second = hashName(Path);
  }
  return Known->second;
}

bool MacroWatcher::isReserved(const Token &Name) {
  const StringRef Text = Name.getIdentifierInfo()->getName();
  return Text.size() > 1 && Text[0] == '_' &&
         (Text[1] == '_' || isUpper(Text[1]));
}

NameHash MacroWatcher::fileAt(SourceLocation Loc) {
  const OptionalFileEntryRef File =
      SM.getFileEntryRefForID(SM.getFileID(SM.getExpansionLoc(Loc)));
  return File ? identify(*File) : Inclusion::CommandLine;
}

bool MacroWatcher::isVisible(const MacroInfo &Macro) {
  return isVisible(fileAt(Macro.getDefinitionLoc()));
}

void MacroWatcher::addInclusion(Inclusion Edge) {
  Includes[Edge.Includer].push_back(Edge.Included);
}

void MacroWatcher::forgetVisibleFiles() {
  Visible.clear();
  reveal(Inclusion::CommandLine);
}

void MacroWatcher::reveal(NameHash File) {
  for (SmallVector<NameHash> Pending{File}; !Pending.empty();)
    if (const NameHash Next = Pending.pop_back_val();
        Visible.insert(Next).second)
      if (const auto Known = Includes.find(Next); Known != Includes.end())
        append_range(Pending, Known->second);
}

void MacroWatcher::InclusionDirective(Location Hash, const Token &,
                                      StringRef Name, bool, CharSourceRange,
                                      OptionalFileEntryRef File, StringRef,
                                      StringRef, const clang::Module *, bool,
                                      SrcMgr::CharacteristicKind) {
  if (!File)
    return;
  included(Hash, Name, identify(*File));
  reveal(identify(*File));
}

void MacroWatcher::MacroDefined(const Token &Name, const MacroDirective *New) {
  const MacroDirective *Previous = New->getPrevious();
  const MacroInfo *Before =
      Previous && Previous->isDefined() ? Previous->getMacroInfo() : nullptr;
  // An equal definition in the user's code may still have steered a library,
  // which then defined the macro only because it was not yet.
  if (!Before || !SM.isInSystemHeader(Name.getLocation()) ||
      !Before->isIdenticalTo(*New->getMacroInfo(), PP, /*Syntactically=*/true))
    changed(Name, Before);
}

void MacroWatcher::MacroUndefined(const Token &Name, const Definition &Old,
                                  const MacroDirective *) {
  if (const MacroInfo *Before = Old.getMacroInfo())
    changed(Name, Before);
}

void MacroWatcher::MacroExpands(const Token &Name, const Definition &Macro,
                                SourceRange, const MacroArgs *) {
  used(Name, *Macro.getMacroInfo(), /*IsTest=*/false);
}

void MacroWatcher::tested(const Token &Name, const Definition &Macro) {
  if (const MacroInfo *Known = Macro.getMacroInfo())
    used(Name, *Known, /*IsTest=*/true);
}
