//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells which macros code would see if no header had been precompiled.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_MACROWATCHER_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_MACROWATCHER_H

#include "frontend/cxx/parse/HeaderLayer.h"
#include "clang/Lex/PPCallbacks.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace clang {
class MacroInfo;
class Preprocessor;
} // namespace clang

namespace tensorlife {

NameHash hashName(llvm::StringRef Name);

/// Reduces the preprocessor's events to three, and keeps track of the *visible*
/// files: those that the #include lines so far lead to.
class MacroWatcher : public clang::PPCallbacks {
protected:
  using Token = clang::Token;

  MacroWatcher(clang::Preprocessor &PP, LayerStack Layers);

  /// Called before \p File becomes visible.
  virtual void included(clang::SourceLocation From, llvm::StringRef Name,
                        NameHash File) = 0;
  /// \p IsTest tells #ifdef and its like from an expansion.
  virtual void used(const Token &Name, const clang::MacroInfo &Macro,
                    bool IsTest) = 0;
  /// A #define or an #undef has given \p Name another meaning.
  virtual void changed(const Token &Name, const clang::MacroInfo *Before) = 0;

  /// The file that holds \p Loc, or else \c Inclusion::CommandLine.
  NameHash fileAt(clang::SourceLocation Loc);
  bool isVisible(NameHash File) const { return Visible.contains(File); }
  bool isVisible(const clang::MacroInfo &Macro);
  void addInclusion(Inclusion Edge);
  void forgetVisibleFiles();

  static NameHash hashOf(const Token &Name);
  /// Whether \p Name belongs to the compiler and the standard library.
  static bool isReserved(const Token &Name);

  clang::Preprocessor &PP;
  const clang::SourceManager &SM;

private:
  using Location = clang::SourceLocation;
  using Definition = clang::MacroDefinition;

  void InclusionDirective(Location Hash, const Token &, llvm::StringRef Name,
                          bool, clang::CharSourceRange,
                          clang::OptionalFileEntryRef File, llvm::StringRef,
                          llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) final;
  void MacroDefined(const Token &Name, const clang::MacroDirective *New) final;
  void MacroUndefined(const Token &Name, const Definition &Old,
                      const clang::MacroDirective *) final;
  void MacroExpands(const Token &Name, const Definition &Macro,
                    clang::SourceRange, const clang::MacroArgs *) final;
  void Defined(const Token &Name, const Definition &Macro,
               clang::SourceRange) final {
    tested(Name, Macro);
  }
  void Ifdef(Location, const Token &Name, const Definition &Macro) final {
    tested(Name, Macro);
  }
  void Ifndef(Location, const Token &Name, const Definition &Macro) final {
    tested(Name, Macro);
  }
  using PPCallbacks::Elifdef;
  void Elifdef(Location, const Token &Name, const Definition &Macro) final {
    tested(Name, Macro);
  }
  using PPCallbacks::Elifndef;
  void Elifndef(Location, const Token &Name, const Definition &Macro) final {
    tested(Name, Macro);
  }

  void tested(const Token &Name, const Definition &Macro);
  NameHash identify(clang::FileEntryRef File);
  void reveal(NameHash File);

  llvm::DenseMap<NameHash, std::vector<NameHash>> Includes;
  llvm::DenseSet<NameHash> Visible;
  llvm::DenseMap<const clang::FileEntry *, NameHash> FileHashes;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_MACROWATCHER_H
