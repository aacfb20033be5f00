//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes a finding's statement from the raw tokens, and pairs up equal ones.
///
//===----------------------------------------------------------------------===//

#include "report/Identity.h"
#include "support/Identifiers.h"
#include "support/Paths.h"
#include "support/Record.h"
#include "support/SourceNames.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"
#include <deque>
#include <map>

using namespace clang;
using namespace llvm;
using namespace tensorlife;

static constexpr unsigned EndOfText = UINT_MAX;

namespace {

/// Splits tokens into statements. The head of an if or a loop is one of its
/// own, so that braces around the body make no difference.
class StatementReader {
public:
  /// \p Text must be followed by a null byte.
  explicit StatementReader(StringRef Text)
      : Text(Text), Tokens(SourceLocation(), language(), Text.begin(),
                           Text.begin(), Text.end()) {
    Tokens.LexFromRawLexer(Next);
  }

  /// Returns the code of the next statement, which may be empty.
  std::string read();

  /// Where the first token that has not been read starts.
  unsigned offset() const {
    return Next.is(tok::eof) ? EndOfText : startOfNext();
  }

private:
  static const LangOptions &language();
  unsigned startOfNext() const {
    return Tokens.getBufferLocation() - Text.begin() - Next.getLength();
  }

  StringRef Text;
  Lexer Tokens;
  Token Next;
  bool InDirective = false;
};

} // namespace

const LangOptions &StatementReader::language() {
  static const LangOptions Options = [] {
    LangOptions Cxx;
    Cxx.CPlusPlus = Cxx.CPlusPlus11 = Cxx.CPlusPlus14 = Cxx.CPlusPlus17 = true;
    Cxx.LineComment = Cxx.RawStringLiterals = true;
    return Cxx;
  }();
  return Options;
}

static void appendToken(std::string &Code, StringRef Token) {
  // A token may start with the line continuation before it.
  Token = Token.ltrim("\\\r\n\t ");
  if (!Code.empty() && !Token.empty() &&
      isAsciiIdentifierContinue(Code.back()) &&
      isAsciiIdentifierContinue(Token.front()))
    Code += ' ';
  Code += Token;
}

static bool startsHead(StringRef Code) {
  return is_contained({"if", "if constexpr", "for", "while", "switch"}, Code);
}

std::string StatementReader::read() {
  std::string Code;
  bool IsHead = false;
  for (unsigned Depth = 0; Next.isNot(tok::eof);) {
    if (Next.isAtStartOfLine() && (InDirective || Next.is(tok::hash))) {
      if (!Code.empty())
        break;
      InDirective = Next.is(tok::hash);
    }
    const Token Taken = Next;
    const StringRef Spelling = Text.substr(startOfNext(), Taken.getLength());
    Tokens.LexFromRawLexer(Next);
    if (Taken.isOneOf(tok::l_brace, tok::r_brace) ||
        (Taken.is(tok::semi) && !IsHead))
      break;

    if (Taken.is(tok::l_paren) && Depth++ == 0)
      IsHead = startsHead(Code);
    // A formatter may split a long string.
    if (!tok::isStringLiteral(Taken.getKind()))
      appendToken(Code, Spelling);
    if (Taken.is(tok::r_paren) && Depth)
      --Depth;
    if ((IsHead && !Depth) || Code == "else" || Code == "do")
      break;
  }
  return Code;
}

namespace {

/// The same for Python, where a statement ends with a line outside brackets.
class LineReader {
public:
  explicit LineReader(StringRef Text) : Text(Text) {}
  std::string read();
  unsigned offset() const { return At == Text.size() ? EndOfText : At; }

private:
  StringRef Text;
  size_t At = 0;
};

} // namespace

/// Leaves out what a formatter changes: spaces, strings, commas and brackets.
std::string LineReader::read() {
  std::string Code;
  unsigned Depth = 0;
  while (At != Text.size()) {
    const StringRef Rest = Text.substr(At);
    const char C = Rest.front();
    size_t Length =
        std::max<size_t>(1, Rest.take_while(isWordCharacter).size());
    if (C == '#') {
      Length = Rest.find_first_of("\r\n");
    } else if (C == '"' || C == '\'') {
      const StringRef Quote =
          Rest.take_front(Rest.starts_with(std::string(3, C)) ? 3 : 1);
      for (Length = Quote.size();
           Length < Rest.size() && !Rest.substr(Length).starts_with(Quote);
           ++Length)
        Length += Rest[Length] == '\\';
      Length += Quote.size();
    } else if (C == '\\') {
      Length = Rest.starts_with("\\\r\n") ? 3 : 2;
    } else if (!StringRef(",()").contains(C)) {
      appendToken(Code, Rest.take_front(Length).trim());
    }
    At += std::min(Length, Rest.size());
    Depth +=
        StringRef("([{").contains(C) - (Depth && StringRef(")]}").contains(C));
    if (!Depth && (C == '\n' || C == '\r'))
      break;
  }
  return Code;
}

/// The first one is empty, and ends where the code starts.
ArrayRef<Identifier::Statement> Identifier::statementsOf(StringRef Path) {
  std::vector<Statement> &All = Files[Path];
  if (!All.empty())
    return All;
  auto ReadAll = [&](auto Reader) {
    All.push_back({"", Reader.offset()});
    while (All.back().End != EndOfText) {
      std::string Code = Reader.read();
      All.push_back({std::move(Code), Reader.offset()});
    }
  };
  const StringRef Text = Texts.textOf(Path);
  if (isNotebook(Path)) {
    // Each line of a cell is a string on a line of the file.
    std::string Lines = Text.str();
    for (char &C : Lines)
      C = StringRef("\"'#\\([{}])").contains(C) ? ' ' : C;
    ReadAll(LineReader(Lines));
  } else if (isPythonFile(Path)) {
    ReadAll(LineReader(Text));
  } else {
    ReadAll(StatementReader(Text));
  }
  return All;
}

Identity Identifier::identify(const Report &Finding) {
  const Position &At = Finding.Message.At;
  const ArrayRef<Statement> All = statementsOf(At.Path);
  auto Holding = [&](const Position &Place) {
    return partition_point(All.drop_back(), [&](const Statement &S) {
      return S.End <= Place.Offset;
    });
  };
  const Statement *Own = Holding(At);
  SmallPtrSet<const Statement *, 4> Copies = {Own};
  for (const Remark &Note : Finding.Notes)
    if (Note.At.Path == At.Path && Holding(Note.At)->Code == Own->Code)
      Copies.insert(Holding(Note.At));

  Identity Id{
      Finding.Check, At.Path, toUTF8(Finding.Function), toUTF8(Own->Code), {}};
  for (const Statement *S = Own; S != All.begin() && Id.Preceding.empty();)
    Id.Preceding = (--S)->Code;
  Id.Copies = Copies.size();
  Id.Rank = Finding.Rank;
  return Id;
}

std::string tensorlife::fingerprint(const Identity &Id, StringRef Root,
                                    unsigned Copy) {
  const std::string Fields =
      join_items('\0', Id.Check, relativePath(Root, Id.Path), Id.Function,
                 Id.Code, std::to_string(Copy));
  return std::string(MD5::hash(arrayRefFromStringRef(Fields)).digest());
}

/// Whether the file of \p Id is gone, or no longer names its function.
static bool hasLostItsPlace(const Identity &Id, SourceTexts &Texts) {
  const StringRef Text = Texts.textOf(Id.Path);
  auto IsInText = [&](StringRef Name) {
    Name = Name.take_while([](char C) { return isAsciiIdentifierContinue(C); });
    auto IsInWord = [&](size_t I) {
      return I < Text.size() && isAsciiIdentifierContinue(Text[I]);
    };
    for (size_t I = Text.find(Name); I != StringRef::npos;
         I = Text.find(Name, I + 1))
      if (Name.empty() || (!IsInWord(I - 1) && !IsInWord(I + Name.size())))
        return true;
    return false;
  };
  return Text.empty() || !all_of(split(Id.Function, "::"), IsInText);
}

namespace {

/// The fields that must be equal, besides the check and the code.
struct Likeness {
  bool Path, Function, Preceding;
  bool TakesWorse = false;

  std::string keyOf(const Identity &Id) const {
    return encode(Id.Check, Id.Code, Path ? toUTF8(Id.Path) : "",
                  Function ? Id.Function : "", Preceding ? Id.Preceding : "");
  }
};

} // namespace

static bool isWorse(const Identity &New, const Identity &Old) {
  return Old.Rank && Old.Rank < New.Rank;
}

Matches tensorlife::takeMatches(std::vector<Identity> &Known,
                                ArrayRef<Identity> Found, SourceTexts &Texts) {
  static constexpr Likeness ClosestFirst[] = {
      {true, true, true},        {true, true, false},
      {true, true, false, true}, {false, true, false},
      {true, false, false},      {false, true, false, true},
      {true, false, false, true}};
  // The mildest have the least choice.
  stable_sort(Known, [](const Identity &A, const Identity &B) {
    return isWorse(B, A) || (A.Rank && !B.Rank);
  });
  Matches Result{BitVector(Found.size()), BitVector(Found.size())};
  std::vector<unsigned> Lacking;
  for (const Identity &Id : Found)
    Lacking.push_back(Id.Copies);
  for (const Likeness &Pass : ClosestFirst) {
    std::map<std::string, std::deque<size_t>> Unmatched;
    for (const auto &[I, Id] : enumerate(Found))
      append_range(Unmatched[Pass.keyOf(Id)], std::vector(Lacking[I], I));

    for (Identity &Old : Known) {
      std::deque<size_t> &Partners = Unmatched[Pass.keyOf(Old)];
      if (Partners.empty() ||
          !((Pass.Path && Pass.Function) || hasLostItsPlace(Old, Texts)))
        continue;
      for (; Old.Copies; --Old.Copies) {
        const auto Partner = find_if(Partners, [&](size_t I) {
          return Pass.TakesWorse || !isWorse(Found[I], Old);
        });
        if (Partner == Partners.end())
          break;
        --Lacking[*Partner];
        if (isWorse(Found[*Partner], Old))
          Result.Worse.set(*Partner);
        Partners.erase(Partner);
      }
    }
    erase_if(Known, [](const Identity &Old) { return !Old.Copies; });
  }

  for (const auto &[I, Count] : enumerate(Lacking))
    Result.Known[I] = !Count && !Result.Worse[I];
  return Result;
}
