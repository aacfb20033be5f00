//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares what the settings list with what the units declare.
///
//===----------------------------------------------------------------------===//

#include "project/UnknownNames.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;
using namespace tensorlife;

std::vector<std::string>
tensorlife::findUnknownNames(ArrayRef<Project> Projects) {
  std::vector<std::string> Warnings;
  for (const NameOption &Option : nameOptions()) {
    std::set<StringRef> Listed, Declared;
    auto Add = [&](std::set<StringRef> &To, const Vocabulary &Words) {
      To.insert((Words.*Option.Names).begin(), (Words.*Option.Names).end());
    };
    for (const Project &P : Projects)
      for (const ProjectFile &File : P.Files) {
        if (!P.IsPython && File.isReported() && !File.hasFailed())
          Add(Listed, File.Settings->Words);
        for (const UnitFacts &Unit : File.Units)
          Add(Declared, Unit.Declared);
      }
    for (const StringRef Name : Listed)
      if (!Declared.count(Name))
        Warnings.push_back(formatv(
            "{0}.{1} lists '{2}', but no checked file declares such a {3}; "
            "correct the name, and give it with all of its namespaces",
            OptionScope, Option.Key, Name,
            Option.ListsTypes ? "class" : "function"));
  }
  return Warnings;
}
