//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The Python files of a project, from the disk to one program.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_PYTHON_PYTHONFILES_H
#define TENSORLIFE_PROJECT_PYTHON_PYTHONFILES_H

#include "frontend/UnitFacts.h"
#include "frontend/python/syntax/Notebook.h"
#include "ir/Program.h"
#include "llvm/ADT/StringMap.h"

namespace tensorlife {

class SourceTexts;
struct Project;
struct ExtractionOptions;

/// The real paths of the Python files under \p Root, sorted.
llvm::Expected<std::vector<std::string>> findPythonFiles(llvm::StringRef Root);

/// Whether \p Text has no syntax error as the content of the file \p Path.
bool isValidPython(llvm::StringRef Path, llvm::StringRef Text);

/// Gives a unit to each file of \p P that has none. Returns whether any was
/// parsed.
bool parsePythonFiles(Project &P, const Cache &Store, Disk &Files,
                      const ExtractionOptions &Options);

/// The code of notebooks, which a program's locations are in.
class Notebooks {
public:
  /// The text to analyse for the file at \p Path.
  llvm::StringRef codeOf(llvm::StringRef Path, llvm::StringRef Text);
  /// Moves the places and the edits of \p R to the files as they are saved.
  void translate(Report &R) const;
  /// Makes \p Texts give the saved files' lines for a program's locations, for
  /// as long as this object lives.
  void relocate(SourceTexts &Texts) const;

private:
  llvm::StringMap<python::Notebook> ByPath;
};

/// \p Texts has the text of each of \p Units.
Program lowerPython(llvm::ArrayRef<const UnitFacts *> Units,
                    llvm::ArrayRef<llvm::StringRef> Texts);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_PYTHON_PYTHONFILES_H
