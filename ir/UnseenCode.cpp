//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the code that a build leaves out may refer to.
///
//===----------------------------------------------------------------------===//

#include "ir/UnseenCode.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace tensorlife {

static bool declares(const Function &F, StringRef Name) {
  return any_of(F.Variables, [&](const Variable &V) {
    return V.Name == Name && V.Kind != Storage::Global;
  });
}

void resolveUnseenCode(Program &P) {
  StringSet<> FreeFunctions, Methods;
  std::vector<std::vector<const Function *>> ByFile(P.Files.size());
  for (const Function &F : P.Functions) {
    if (F.IsDefined && F.IsRelevant)
      (F.Owner ? Methods : FreeFunctions).insert(F.Spelling);
    if (F.Text.Begin)
      ByFile[F.Text.Begin.File.index()].push_back(&F);
  }

  for (UnseenCode &Code : P.Unseen) {
    Code.Nonlocals = Code.Identifiers;
    for (const Function *F : ByFile[Code.At.File.index()])
      if (F->Text.contains(Code.At))
        erase_if(Code.Nonlocals,
                 [&](StringRef Name) { return declares(*F, Name); });

    // A check's arguments count for no method: most are such as `size()`, whose
    // name alone can't tell the project's from a library's.
    const bool IsBranch = P.text({Code.At, Code.End}).starts_with("#");
    Code.CallsTensorCode = any_of(Code.Identifiers, [&](StringRef Name) {
      return FreeFunctions.contains(Name) ||
             (IsBranch && Methods.contains(Name));
    });
  }
}

} // namespace tensorlife
