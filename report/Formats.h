//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The reports that programs read. docs/ci.md describes them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_FORMATS_H
#define TENSORLIFE_REPORT_FORMATS_H

#include "report/Results.h"
#include "llvm/Support/raw_ostream.h"

namespace tensorlife {

using ReportWriter = void(const Results &All, SourceTexts &Texts,
                          llvm::raw_ostream &OS);

// Each is in the file of its format's name.
ReportWriter writeJson, writeSarif, writeGitHub, writeGitLab, writeJobSummary;
// Terminal.cpp
ReportWriter writeFull, writeConcise, writeStatistics;

/// Returns \p Path from \p Root if it lies there, and else as it is.
llvm::StringRef pathInProject(llvm::StringRef Root, llvm::StringRef Path);

/// Whether JSON can hold the text of \p Edits. Some copy the user's, which need
/// not be UTF-8.
bool fitsInJson(llvm::ArrayRef<TextEdit> Edits);

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_FORMATS_H
