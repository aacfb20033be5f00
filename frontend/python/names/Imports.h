//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the project's file behind an import, with no search path to go by.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_NAMES_IMPORTS_H
#define TENSORLIFE_FRONTEND_PYTHON_NAMES_IMPORTS_H

#include "frontend/python/Frontend.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace tensorlife::python {

/// A module or a package is known by its stem: its path without ".py" or
/// "/__init__.py".
class Imports {
public:
  explicit Imports(llvm::ArrayRef<ParsedFile> Files);

  /// The stem that the first name of an absolute import in \p From means, or
  /// nothing. Only a file right beside \p From hides a \p KnownLibrary.
  llvm::StringRef findTop(FileId From, llvm::StringRef Name,
                          bool KnownLibrary) const;
  /// The package that an import with \p Dots leading dots starts from.
  llvm::StringRef findAbove(FileId From, unsigned Dots) const;
  /// The stem of the submodule \p Name, or nothing.
  llvm::StringRef findInside(llvm::StringRef Stem, llvm::StringRef Name) const;
  /// None for a folder with no __init__.py.
  FileId fileOf(llvm::StringRef Stem) const { return Stems.lookup(Stem); }

private:
  bool isPackage(llvm::StringRef Folder) const {
    return Packages.contains(Folder);
  }

  void nameRootPackage();
  /// Whether the module at \p Stem defines a function or a class that the
  /// statement \p Import in \p From takes.
  bool definesImported(llvm::StringRef Stem, const ParsedFile &From,
                       const Node &Import) const;

  llvm::ArrayRef<ParsedFile> Files;
  llvm::StringMap<FileId> Stems;
  llvm::StringSet<> Packages;
  llvm::StringMap<llvm::SmallVector<llvm::StringRef, 1>> ByName;
  /// For a package that holds all the files: its stem, by the names under which
  /// they import it.
  llvm::StringMap<llvm::StringRef> RootNames;
};

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_NAMES_IMPORTS_H
