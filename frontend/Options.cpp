//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parses and verifies the shared options.
///
//===----------------------------------------------------------------------===//

#include "frontend/Options.h"
#include "support/Identifiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral SkipLibraryBodiesName = "SkipLibraryBodies";

ArrayRef<NameOption> tensorlife::nameOptions() {
  static constexpr NameOption All[] = {
      {"AllocationFunctions", &Vocabulary::AllocationFunctions},
      {"DeallocationFunctions", &Vocabulary::DeallocationFunctions},
      {"DeviceOwningTypes", &Vocabulary::DeviceOwningTypes, true},
      {"GuardTypes", &Vocabulary::GuardTypes, true},
      {"KeepingFunctions", &Vocabulary::KeepingFunctions}};
  return All;
}

using NameList = std::vector<std::string> Vocabulary::*;

static NameList listNamed(StringRef Name) {
  for (const NameOption &Option : nameOptions())
    if (Option.Key == Name)
      return Option.Names;
  return nullptr;
}

static bool isIdentifier(StringRef Text) {
  return !Text.empty() && !isDigit(Text.front()) &&
         all_of(Text, isWordCharacter);
}

static Expected<std::vector<std::string>> parseNames(StringRef Value) {
  std::vector<std::string> Names;
  for (StringRef Name : split(Value, ';')) {
    Name = Name.trim();
    if (Name.empty())
      continue;
    Name.consume_front("::");
    if (!all_of(split(Name, "::"), isIdentifier))
      return createStringError(
          "'" + Name +
          "' is not a qualified name; write names such as 'gpu::Buffer', "
          "without template arguments, and separate them with ';'");
    Names.push_back(Name.str());
  }
  return Names;
}

std::vector<StringRef> SharedOptions::names() {
  std::vector<StringRef> Names;
  for (const NameOption &Option : nameOptions())
    Names.push_back(Option.Key);
  Names.push_back(MinWeightOption);
  Names.push_back(SkipLibraryBodiesName);
  return Names;
}

Error SharedOptions::set(StringRef Name, StringRef Value) {
  if (const NameList List = listNamed(Name))
    return parseNames(Value).moveInto(Words.*List);
  if (Name == MinWeightOption)
    return parseWeight(Value).moveInto(MinWeight);
  if (Name != SkipLibraryBodiesName)
    return createStringError("there is no such option; choose from " +
                             join(names(), ", "));
  const std::optional<bool> Flag = yaml::parseBool(Value);
  if (!Flag)
    return createStringError("'" + Value + "' is neither 'true' nor 'false'");
  SkipLibraryBodies = *Flag;
  return Error::success();
}

std::string SharedOptions::get(StringRef Name) const {
  if (const NameList List = listNamed(Name))
    return join(Words.*List, ";");
  if (Name == MinWeightOption)
    return spell(MinWeight).str();
  return SkipLibraryBodies ? "true" : "false";
}
