//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The facts as text, for people and for tests.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_PRINTER_H
#define TENSORLIFE_IR_PRINTER_H

#include "ir/Program.h"
#include "llvm/Support/raw_ostream.h"

namespace tensorlife {

class SourceTexts;

/// The unknown code of \p D as a noun, such as "'plot()', which has no body".
std::string describe(const Doubt &D);

/// The path of \p At from the current folder, and its line.
std::string describe(const Program &P, Location At, SourceTexts &Texts);

void printFacts(const Program &P, const Function &F, SourceTexts &Texts,
                llvm::raw_ostream &OS);

} // namespace tensorlife

#endif // TENSORLIFE_IR_PRINTER_H
