//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parses and matches suppressions.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Suppressions.h"
#include <cerrno>
#include <cstring>
#include <fnmatch.h>
#include <fstream>

using namespace tensorlife::trace;

static std::string_view trim(std::string_view Text) {
  constexpr std::string_view Blanks = " \t\r";
  Text.remove_prefix(std::min(Text.find_first_not_of(Blanks), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Blanks) + 1);
}

std::optional<Error> Suppressions::add(std::string_view Text) {
  size_t Colon = Text.find(':');
  if (Colon == std::string_view::npos || trim(Text.substr(Colon + 1)).empty())
    return Error{"the suppression '" + printable(Text) +
                 "' is not of the form KIND:PATTERN"};
  std::string_view Kind = trim(Text.substr(0, Colon));
  if (Kind != "*" &&
      !anyOf(FindingNames, [&](auto Name) { return Name == Kind; })) {
    std::string Message =
        "'" + printable(Kind) + "' is no kind of finding; choose *";
    for (std::string_view Name : FindingNames)
      Message.append(", ").append(Name);
    return Error{Message};
  }
  Rules.push_back(
      {std::string(Kind), std::string(trim(Text.substr(Colon + 1)))});
  return std::nullopt;
}

std::optional<Error> Suppressions::addFile(const std::string &Path) {
  std::ifstream File(Path);
  unsigned Number = 0;
  for (std::string Line; std::getline(File, Line);) {
    std::string_view Text = Line;
    if (++Number == 1 && startsWith(Text, "\xef\xbb\xbf"))
      Text.remove_prefix(3);
    Text = trim(Text);
    if (Text.empty() || Text[0] == '#')
      continue;
    if (std::optional<Error> Failure = add(Text))
      return Error{printable(Path) + ':' + std::to_string(Number) + ": " +
                   Failure->Message};
  }
  if (!File.eof())
    return Error{"cannot read the suppressions '" + printable(Path) +
                 "': " + strerror(errno)};
  return std::nullopt;
}

bool Suppressions::hides(const Finding &Found, const SourceStack &Stack) const {
  return anyOf(Rules, [&](const Rule &Each) {
    auto Matches = [](const std::string &Pattern, const std::string &Text) {
      return !Text.empty() && fnmatch(Pattern.c_str(), Text.c_str(), 0) == 0;
    };
    // A path may be given from any of its folders on.
    auto MatchesPath = [&](const std::string &Path) {
      return Matches(Each.Pattern, Path) || Matches("*/" + Each.Pattern, Path);
    };
    return (Each.Kind == "*" || Each.Kind == nameOf(Found.Kind)) &&
           anyOf(Stack, [&](const SourceFrame *Frame) {
             return Matches(Each.Pattern, Frame->Function) ||
                    MatchesPath(Frame->File) ||
                    MatchesPath(Frame->File + ':' +
                                std::to_string(Frame->Line)) ||
                    MatchesPath(Frame->Module);
           });
  });
}
