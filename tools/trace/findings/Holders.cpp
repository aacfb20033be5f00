//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Chooses among the holders that searches saw, and finds where one is filled.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Holders.h"
#include <climits>
#include <filesystem>
#include <fstream>

using namespace tensorlife;
using namespace tensorlife::trace;

Holders::Holders(const Trace &Run)
    : Largest(Run.Sites.size()), Bound(Run.Sites.size()) {
  for (const format::HolderRecord &Each : Run.Holders) {
    if (Each.How == format::Hold::Nodes)
      continue;
    const std::string &Name = Run.Strings[Each.Name];
    if (Each.Bytes > Largest[Each.Site].Bytes)
      Largest[Each.Site] = {printable(Name), Each.How, Each.Bytes,
                            Each.Blocks == 1};
    if (Each.How == format::Hold::Directly && !contains(Name, "[*]"))
      Bound[Each.Site] = true;
  }
}

static bool isNameLetter(char Letter) {
  return isalnum(static_cast<unsigned char>(Letter)) || Letter == '_';
}

/// The last attribute or variable in a path such as "a.b['c'][*]".
static std::string_view lastName(std::string_view Path) {
  while ((endsWith(Path, "]") && contains(Path, "[")) || endsWith(Path, ".*"))
    Path = Path.substr(0, Path.rfind(Path.back() == ']' ? '[' : '.'));
  size_t Begin = Path.size();
  while (Begin && isNameLetter(Path[Begin - 1]))
    --Begin;
  return Path.substr(Begin);
}

namespace {
/// In the order of their weight as evidence.
enum class Store { None, Assigns, Adds };
} // namespace

/// What the code after a name does to it.
static Store storeAfter(std::string_view Rest) {
  bool HasSubscript = startsWith(Rest, "[");
  for (int Depth = 0; !Rest.empty() && (Depth || Rest[0] == '[');
       Rest.remove_prefix(1))
    Depth += (Rest[0] == '[') - (Rest[0] == ']');
  Rest.remove_prefix(std::min(Rest.find_first_not_of(' '), Rest.size()));
  constexpr std::string_view Additions[] = {
      ".append(", ".appendleft(", ".extend(",     ".add(", ".insert(",
      ".put(",    ".update(",     ".setdefault(", "+="};
  if (anyOf(Additions, [&](auto Each) { return startsWith(Rest, Each); }))
    return Store::Adds;
  if (!startsWith(Rest, "= "))
    return Store::None;
  return HasSubscript ? Store::Adds : Store::Assigns;
}

static Store storeIn(std::string_view Line, std::string_view Name) {
  Line = Line.substr(0, Line.find('#'));
  Store Found = Store::None;
  for (size_t At = Line.find(Name); !Name.empty() && At != Line.npos;
       At = Line.find(Name, At + 1))
    if (!At || !isNameLetter(Line[At - 1]))
      Found = std::max(Found, storeAfter(Line.substr(At + Name.size())));
  return Found;
}

static std::vector<std::string> readSource(const std::string &Path) {
  constexpr uintmax_t MaxBytes = 4 << 20;
  std::error_code Failure;
  std::vector<std::string> Lines;
  if (!endsWith(Path, ".py") || contains(Path, "/torch/") ||
      std::filesystem::file_size(Path, Failure) > MaxBytes)
    return Lines;
  std::ifstream File(Path);
  for (std::string Line; std::getline(File, Line);)
    Lines.push_back(Line);
  return Lines;
}

std::optional<SourceFrame> trace::findStore(const Holder &Keeper,
                                            const SourceStack &Stack) {
  // An assignment is taken for the store only this close below a frame's line.
  constexpr unsigned Reach = 12;
  const std::string Container = Keeper.container();
  std::optional<SourceFrame> Best;
  std::tuple<Store, bool, unsigned> BestRank = {Store::None, true, UINT_MAX};
  std::map<std::string, std::vector<std::string>> Sources;
  for (const SourceFrame *Frame : Stack) {
    auto [Source, IsNew] = Sources.try_emplace(Frame->File);
    if (IsNew)
      Source->second = readSource(Frame->File);
    unsigned Number = 0;
    for (const std::string &Line : Source->second) {
      // It wraps round for the lines above, which so rank below the others.
      unsigned Distance = ++Number - Frame->Line;
      Store Kind = std::max(storeIn(Line, lastName(Keeper.Name)),
                            storeIn(Line, lastName(Container)));
      decltype(BestRank) Rank = {Kind, Frame->IsUser, ~Distance};
      if (Rank > BestRank && (Kind == Store::Adds || Distance <= Reach ||
                              Keeper.How == format::Hold::InCycle)) {
        BestRank = Rank;
        Best = SourceFrame{"", Frame->File, Number, "", 0, Frame->IsUser};
      }
    }
  }
  return Best;
}
