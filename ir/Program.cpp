//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Interns the names of fields.
///
//===----------------------------------------------------------------------===//

#include "ir/Program.h"
#include "llvm/ADT/StringExtras.h"

namespace tensorlife {

Program::Program() {
  // In the order of the constants in Instruction.h.
  for (const char *Name : {"*", "[]", "#grad", "#code", "0", "1"})
    field(Name);
}

Selector Program::field(llvm::StringRef Name) {
  Selector &Known = Selectors[Name];
  if (!Known)
    Known = SelectorNames.add({Name.str()});
  return Known;
}

llvm::StringRef Program::spelling(Selector S) const {
  const llvm::StringRef Text = SelectorNames[S].Text;
  if (Text.empty() || llvm::isDigit(Text[0]) ||
      llvm::StringRef("*[#").contains(Text[0]))
    return {};
  // A field's classes and namespaces follow its name.
  return Text.split(' ').first;
}

llvm::SmallVector<FunctionId, 1>
Program::calleesOf(const Instruction &Call) const {
  llvm::SmallVector<FunctionId, 1> Callees;
  if (!Call.Callee)
    return Callees;
  const Function &Named = Functions[Call.Callee];
  if (Named.IsDefined)
    Callees.push_back(Call.Callee);
  if (Call.IsVirtual || !Named.IsDefined)
    llvm::append_range(Callees, Named.Alternatives);
  return Callees;
}

} // namespace tensorlife
