//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the cells' strings in the file, and blanks what is not Python.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/syntax/Notebook.h"
#include "support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tensorlife::python {

std::string Notebook::escape(StringRef Text) {
  const std::string Quoted = formatv("{0}", json::Value(Text));
  return Quoted.substr(1, Quoted.size() - 2);
}

std::string Notebook::withCodeLines(std::string Json) {
  bool IsInString = false;
  for (size_t At = 0; At < Json.size(); ++At) {
    const StringRef Rest = StringRef(Json).substr(At);
    IsInString ^= Json[At] == '"';
    if (Json[At] == '}' && !IsInString)
      Json[At] = '\n';
    // Jupyter's own layout has a line end right after the string.
    if (Rest.starts_with("\\n") &&
        !Rest.drop_front(2).ltrim("\", \r").starts_with("\n"))
      Json[At + 1] = '\n';
    At += Rest.starts_with("\\");
  }
  return Json;
}

void Notebook::addLiteral(StringRef Literal, unsigned Offset) {
  for (size_t At = 0; At != Literal.size();) {
    const size_t Length = Literal[At] != '\\'      ? 1
                          : Literal[At + 1] == 'u' ? 6
                                                   : 2;
    const std::string Bytes =
        Length == 1 ? std::string(1, Literal[At])
                    : cantFail(json::parse<std::string>(
                          ("\"" + Literal.substr(At, Length) + "\"").str()));
    Code += Bytes;
    Offsets.resize(Code.size(), Offset + At);
    At += Length;
  }
  // The cell's line end, which may follow, lies at the closing quote.
  Offsets.push_back(Offset + Literal.size());
}

void Notebook::finishCell(size_t Start) {
  Code += '\n';
  Offsets.resize(Code.size(), Offsets.empty() ? 0 : Offsets.back());
  static const Regex RunsPython("^%%(time|timeit|capture|prun)\\>"),
      Magic("^[ \t]*([A-Za-z_, ]+= *)?"
            "(%[A-Za-z%]|![^=]|\\?|[A-Za-z_.0-9]+\\?+\r?$)"),
      TimedCall("^%time +([A-Za-z_, ]+= *)?[A-Za-z_.0-9]+\\(");
  const StringRef Cell = StringRef(Code).substr(Start);
  const bool IsForeign =
      Cell.ltrim().starts_with("%%") && !RunsPython.match(Cell.ltrim());
  bool Continues = false;
  for (const StringRef Line : split(Cell, '\n')) {
    const bool IsMagic = !IsForeign && !Continues && Magic.match(Line);
    if (!IsForeign && !Continues && !IsMagic)
      continue;
    Continues = Line.rtrim().ends_with("\\");
    char *Blanked = &Code[Line.ltrim().data() - Code.data()];
    if (IsMagic && !Continues && TimedCall.match(Line.ltrim())) {
      copy(StringRef("pass;"), Blanked);
      continue;
    }
    std::fill_n(Blanked, Line.ltrim().size(), ' ');
    if (IsMagic)
      *Blanked = '0';
  }

  // IPython lets a whole cell be indented.
  for (const StringRef Line : split(Cell, '\n')) {
    if (Line.trim().empty() || Line.ltrim().starts_with("#"))
      continue;
    if (isSpace(Line.front())) {
      constexpr StringLiteral Header = "if True:\n";
      Code.insert(Start, Header);
      Offsets.insert(Offsets.begin() + Start, Header.size(), Offsets[Start]);
    }
    break;
  }
}

/// VS Code lets each cell have a language of its own.
static bool isInOtherLanguage(const json::Object &Cell) {
  const json::Object *Metadata = Cell.getObject("metadata"),
                     *Editor =
                         Metadata ? Metadata->getObject("vscode") : nullptr;
  return Editor &&
         Editor->getString("languageId").value_or("python") != "python";
}

Expected<Notebook> Notebook::read(StringRef Json) {
  const size_t Mark = Json.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  Expected<json::Value> Parsed = parseJson(Json.drop_front(Mark));
  if (!Parsed)
    return createStringError("it is not JSON: " + toString(Parsed.takeError()));
  const json::Object *Top = Parsed->getAsObject();
  const json::Array *Cells = Top ? Top->getArray("cells") : nullptr;
  if (!Cells)
    return createStringError(
        "it has no cells; save it as a notebook of version 4");

  // LLVM's reader keeps no positions, so this walks the text that it accepted.
  Notebook Result;
  SmallVector<StringRef> Keys; // The current one of each open object or array.
  size_t Index = 0, CellStart = 0;
  auto IsInCells = [&](size_t Depth) {
    return Keys.size() >= Depth && Keys[0] == "cells";
  };
  auto IsCode = [&] {
    const json::Object *Cell =
        Index < Cells->size() ? (*Cells)[Index].getAsObject() : nullptr;
    return Cell && Cell->getString("cell_type") == "code" &&
           !isInOtherLanguage(*Cell);
  };
  for (size_t At = Mark; At != Json.size(); ++At) {
    if (Json[At] == '{' || Json[At] == '[') {
      Keys.emplace_back();
    } else if (Json[At] == '}' || Json[At] == ']') {
      if (IsInCells(3) && Keys.size() == 3) {
        Result.finishCell(CellStart);
        CellStart = Result.Code.size();
        ++Index;
      }
      Keys.pop_back();
    } else if (Json[At] == '"') {
      const size_t Begin = ++At;
      while (Json[At] != '"')
        At += Json[At] == '\\' ? 2 : 1;
      if (Json.substr(At + 1).ltrim().starts_with(":")) {
        Keys.back() = Json.slice(Begin, At);
      } else if (IsInCells(3) && Keys[2] == "source" && IsCode()) {
        Result.Offsets.resize(Result.Code.size());
        Result.addLiteral(Json.slice(Begin, At), Begin);
      }
    }
  }
  Result.finishCell(CellStart);
  return Result;
}

} // namespace tensorlife::python
