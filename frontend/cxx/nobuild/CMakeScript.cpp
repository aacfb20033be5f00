//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Splits a script into commands, and interprets the few that define macros.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/CMakeScript.h"
#include "support/Identifiers.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tensorlife;

/// A script could otherwise double a variable until memory runs out.
static constexpr size_t LongestValue = 4096;
static constexpr size_t LongestCondition = 256;

static void skipBlanks(StringRef &Text) {
  while ((Text = Text.ltrim()).starts_with("#"))
    Text = Text.split(Text.starts_with("#[[") ? "]]" : "\n").second;
}

/// Takes one argument off \p Text. Quotes count only around the whole of it.
static std::string takeArgument(StringRef &Text) {
  const bool IsQuoted = Text.consume_front("\"");
  bool InQuotes = IsQuoted;
  std::string Word;
  for (; !Text.empty(); Text = Text.drop_front()) {
    if (Text[0] == '\\' && Text.size() > 1) {
      Text = Text.drop_front();
    } else if (Text[0] == '"' && IsQuoted) {
      Text = Text.drop_front();
      break;
    } else if (Text[0] == '"') {
      InQuotes = !InQuotes;
    } else if (!InQuotes &&
               (isSpace(Text[0]) || Text[0] == '(' || Text[0] == ')')) {
      break;
    }
    Word += Text[0];
  }
  return Word;
}

/// Takes the arguments up to the closing parenthesis. An inner one is a word.
static std::vector<std::string> takeArguments(StringRef &Text) {
  std::vector<std::string> Args;
  for (unsigned Depth = 1; skipBlanks(Text), !Text.empty();) {
    if (Text[0] != '(' && Text[0] != ')') {
      Args.push_back(takeArgument(Text));
      continue;
    }
    const char Parenthesis = Text[0];
    Text = Text.drop_front();
    Depth += Parenthesis == '(' ? 1 : -1;
    if (Depth == 0)
      break;
    Args.emplace_back(1, Parenthesis);
  }
  return Args;
}

static bool isFalse(StringRef Value) {
  return is_contained({"", "0", "off", "no", "false", "n", "ignore"},
                      Value.lower()) ||
         Value.ends_with("NOTFOUND");
}

// The checker itself needs a machine like this one.
CMakeScript::CMakeScript() {
  for (const StringRef Name :
       {"UNIX", "LINUX", "Torch_FOUND", "TORCH_FOUND", "CUDA_FOUND",
        "CUDAToolkit_FOUND", "CMAKE_CUDA_COMPILER"})
    Variables[Name] = "1";
  Variables["CMAKE_SYSTEM_NAME"] = "Linux";
}

StringRef CMakeScript::valueOf(StringRef Variable) const {
  const auto Known = Variables.find(Variable);
  return Known == Variables.end() ? StringRef() : StringRef(Known->second);
}

bool CMakeScript::isOn(StringRef Variable) const {
  return !isFalse(valueOf(Variable));
}

std::string CMakeScript::expand(StringRef Word) const {
  std::string Result;
  while (!Word.empty() && Result.size() < LongestValue) {
    const auto [Before, Reference] = Word.split("${");
    const auto [Name, After] = Reference.split('}');
    Result += Before;
    Result += valueOf(Name);
    Word = After;
  }
  return Result;
}

/// A test that needs the machine, such as EXISTS, counts as false.
bool CMakeScript::evaluate(Words Condition) const {
  if (Condition.empty() || Condition.size() > LongestCondition)
    return false;
  // These two bind alike, from the left.
  int Depth = 0;
  for (size_t Index = Condition.size(); Index-- != 0;) {
    const StringRef Word = Condition[Index];
    Depth += (Word == ")") - (Word == "(");
    if (Depth != 0 || (Word != "AND" && Word != "OR"))
      continue;
    const bool Left = evaluate(Condition.take_front(Index));
    const bool Right = evaluate(Condition.drop_front(Index + 1));
    return Word == "AND" ? Left && Right : Left || Right;
  }
  if (Condition[0] == "NOT")
    return !evaluate(Condition.drop_front());
  if (Condition.size() > 1 && Condition[0] == "(")
    return evaluate(Condition.drop_front().drop_back());
  if (Condition.size() == 2 && Condition[0] == "DEFINED")
    return Variables.contains(Condition[1]);
  auto Resolve = [&](StringRef Word) {
    return Variables.contains(Word) ? valueOf(Word) : Word;
  };
  if (Condition.size() == 3 &&
      is_contained({"STREQUAL", "EQUAL", "MATCHES"}, Condition[1]))
    return Resolve(Condition[0]) == Resolve(Condition[2]);
  return Condition.size() == 1 &&
         (isOn(Condition[0]) || is_contained({"1", "on", "yes", "true", "y"},
                                             StringRef(Condition[0]).lower()));
}

void CMakeScript::run(StringRef Command, Words Args) {
  if (Args.empty())
    return;
  if (Command == "option" || Command == "cmake_dependent_option") {
    Variables.try_emplace(Args[0], Args.size() > 2 ? Args[2] : "OFF");
    return;
  }
  if (Command == "set") {
    const Words Values = Args.drop_front().take_until([](StringRef Word) {
      return Word == "CACHE" || Word == "PARENT_SCOPE";
    });
    Variables[Args[0]] = join(Values, ";").substr(0, LongestValue);
  } else if (Command == "list" && Args.size() > 2 && Args[0] == "APPEND") {
    std::string &List = Variables[Args[1]];
    List = (List + ";" + join(Args.drop_front(2), ";")).substr(0, LongestValue);
  }

  const bool NamesMacros = Command.ends_with("_compile_definitions");
  const bool HasFlags =
      Command == "add_definitions" || Command.ends_with("_compile_options") ||
      (Command == "set" && StringRef(Args[0]).starts_with("CMAKE_") &&
       StringRef(Args[0]).ends_with("_FLAGS"));
  if (!NamesMacros && !HasFlags)
    return;
  for (const StringRef Arg : Args.drop_front(Command.starts_with("target_"))) {
    SmallVector<StringRef> Items;
    SplitString(Arg, Items, NamesMacros ? ";" : "; ");
    for (StringRef Item : Items)
      if (Item.consume_front("-D") ||
          (NamesMacros &&
           !is_contained({"PUBLIC", "PRIVATE", "INTERFACE"}, Item)))
        Macros.push_back(Item.str());
  }
}

void CMakeScript::read(StringRef Text) {
  struct Branch {
    bool IsTaken, WasTaken;
  };
  SmallVector<Branch> Open;
  while (skipBlanks(Text), !Text.empty()) {
    const std::string Command = Text.take_while(isWordCharacter).lower();
    Text = Text.drop_front(std::max<size_t>(Command.size(), 1)).ltrim();
    if (!Text.consume_front("("))
      continue;
    std::vector<std::string> Args = takeArguments(Text);
    for (std::string &Arg : Args)
      Arg = expand(Arg);

    const bool IsActive = Open.empty() || Open.back().IsTaken;
    if (Command == "if") {
      const bool IsTaken = IsActive && evaluate(Args);
      Open.push_back({IsTaken, IsTaken || !IsActive});
    } else if (!Open.empty() && (Command == "elseif" || Command == "else")) {
      auto &[IsTaken, WasTaken] = Open.back();
      IsTaken = !WasTaken && (Command == "else" || evaluate(Args));
      WasTaken |= IsTaken;
    } else if (!Open.empty() && Command == "endif") {
      Open.pop_back();
    } else if (IsActive) {
      run(Command, Args);
    }
  }
}
