//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The code of a Jupyter notebook, as one Python text.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_SYNTAX_NOTEBOOK_H
#define TENSORLIFE_FRONTEND_PYTHON_SYNTAX_NOTEBOOK_H

#include "llvm/Support/Error.h"
#include <vector>

namespace tensorlife::python {

class Notebook {
public:
  /// Gives each line of code in \p Json a line of its own, and moves no offset.
  static std::string withCodeLines(std::string Json);

  static llvm::Expected<Notebook> read(llvm::StringRef Json);

  /// The code cells in order, with a statement that does nothing for each
  /// magic.
  llvm::StringRef code() const { return Code; }
  /// Where the byte of the code at \p Offset is written in the file.
  unsigned offsetInFile(unsigned Offset) const {
    return Offsets[std::min<size_t>(Offset, Offsets.size() - 1)];
  }
  /// \p Text as it is written in a string of the file.
  static std::string escape(llvm::StringRef Text);

private:
  void addLiteral(llvm::StringRef Literal, unsigned Offset);
  void finishCell(size_t Start);

  std::string Code;
  std::vector<unsigned> Offsets; ///< One for each byte of the code.
};

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_SYNTAX_NOTEBOOK_H
