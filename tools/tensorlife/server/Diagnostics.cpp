//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Moves places from the stand-ins to the buffers, and counts them in UTF-16.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/Diagnostics.h"
#include "support/Identifiers.h"
#include "support/Installation.h"
#include "support/SourceTexts.h"
#include "tools/tensorlife/server/Connection.h"

using namespace llvm;

namespace tensorlife::server {

namespace {

enum class Severity { Error = 1, Warning = 2, Information = 3 };

class Describer {
public:
  explicit Describer(Documents Open);

  json::Object describe(const Document &D, const Verdict &V);

private:
  std::string uriOf(StringRef Path) const;
  std::optional<size_t> inBuffer(const Position &At, size_t Length) const;
  json::Object range(StringRef Path, size_t Begin, size_t End);
  std::optional<json::Object> rangeOfName(const Position &At);
  std::optional<json::Object> diagnosticOf(const Verdict::Item &Item);
  void addAction(const Twine &Title, ArrayRef<TextEdit> Edits, bool IsProven,
                 const json::Object &Diagnostic, json::Array &Actions);
  void addActions(const Report &R, const json::Object &Diagnostic,
                  json::Array &Actions);

  StringMap<const Document *> ByPath;
  SourceTexts Texts;
  bool HasHalfTypedLine = false;
};

} // namespace

Describer::Describer(Documents Open) {
  Drafts Buffers;
  for (const Document *D : Open) {
    ByPath[D->Path] = D;
    Buffers[D->Path] = D->Text;
    HasHalfTypedLine |= !D->Analysed.patches().empty();
  }
  Texts = SourceTexts(std::move(Buffers));
}

std::string Describer::uriOf(StringRef Path) const {
  const Document *D = ByPath.lookup(Path);
  return D ? D->Uri : uriOfPath(Path);
}

std::optional<size_t> Describer::inBuffer(const Position &At,
                                          size_t Length) const {
  const Document *D = ByPath.lookup(At.Path);
  return D ? D->Analysed.find(At.Offset, Length) : At.Offset;
}

json::Object Describer::range(StringRef Path, size_t Begin, size_t End) {
  // The editor counts a byte order mark if it has sent one.
  const bool HasMark =
      ByPath.contains(Path) && Texts.textOf(Path).starts_with("\xEF\xBB\xBF");
  auto PositionOf = [&](size_t Offset) {
    const LineAndColumn At = Texts.locate(Path, Offset);
    return json::Object{{"line", At.Line - 1},
                        {"character", At.UTF16Column - 1 +
                                          (HasMark && At.Line == 1 && Offset)}};
  };
  return json::Object{{"start", PositionOf(Begin)}, {"end", PositionOf(End)}};
}

/// A finding has a place but no extent, so the dotted name there stands for it.
std::optional<json::Object> Describer::rangeOfName(const Position &At) {
  const std::optional<size_t> Begin = inBuffer(At, 1);
  if (!Begin || At.Path.empty())
    return std::nullopt;
  const StringRef Rest = Texts.textOf(At.Path).substr(*Begin);
  StringRef Name =
      Rest.take_while([](char C) { return isWordCharacter(C) || C == '.'; });
  if (Name.empty())
    Name = Rest.take_front().trim();
  return range(At.Path, *Begin, *Begin + Name.size());
}

static json::Object diagnostic(json::Object Range, Severity Level,
                               StringRef Message, StringRef Code = {}) {
  json::Object Result{{"range", std::move(Range)},
                      {"severity", static_cast<int>(Level)},
                      {"source", "tensorlife"},
                      {"message", toUTF8(Message)}};
  if (!Code.empty())
    Result["code"] = Code.str();
  if (Code.starts_with("tensor-"))
    Result["codeDescription"] = json::Object{
        {"href", uriOfPath(sharedFile("docs/checks/" + Code + ".md"))}};
  return Result;
}

std::optional<json::Object> Describer::diagnosticOf(const Verdict::Item &Item) {
  const Report &R = Item.Detail;
  std::optional<json::Object> Range = rangeOfName(R.Message.At);
  if (!Range)
    return std::nullopt;
  json::Array Related;
  for (const Remark &Note : R.Notes)
    if (std::optional<json::Object> At = rangeOfName(Note.At))
      Related.push_back(
          json::Object{{"location", json::Object{{"uri", uriOf(Note.At.Path)},
                                                 {"range", std::move(*At)}}},
                       {"message", toUTF8(Note.Text)}});
  json::Object Result =
      diagnostic(std::move(*Range),
                 Item.IsError                ? Severity::Error
                 : R.Weighs == Weight::Minor ? Severity::Information
                                             : Severity::Warning,
                 R.Message.Text, R.Check);
  Result["relatedInformation"] = std::move(Related);
  return Result;
}

void Describer::addAction(const Twine &Title, ArrayRef<TextEdit> Edits,
                          bool IsProven, const json::Object &Diagnostic,
                          json::Array &Actions) {
  json::Object Changes;
  for (const TextEdit &Change : Edits) {
    const std::optional<size_t> Begin = inBuffer(Change.At, Change.Length);
    // The bytes of a closed file in another encoding cannot be sent.
    if (!Begin || !json::isUTF8(Change.Text))
      return;
    Changes.try_emplace(uriOf(Change.At.Path), json::Array())
        .first->second.getAsArray()
        ->push_back(json::Object{
            {"range", range(Change.At.Path, *Begin, *Begin + Change.Length)},
            {"newText", Change.Text}});
  }
  if (!Changes.empty())
    Actions.push_back(
        json::Object{{"title", toUTF8(Title.str())},
                     {"kind", "quickfix"},
                     {"isPreferred", IsProven},
                     {"diagnostics", json::Array{json::Object(Diagnostic)}},
                     {"edit", json::Object{{"changes", std::move(Changes)}}}});
}

void Describer::addActions(const Report &R, const json::Object &Diagnostic,
                           json::Array &Actions) {
  // The proof has not seen what a half-typed line does.
  if (HasHalfTypedLine)
    addAction("suggested: fix " + R.Check +
                  ", which is not proven safe while a line is half typed",
              R.Message.Edits, /*IsProven=*/false, Diagnostic, Actions);
  else
    addAction("apply the safe fix for " + R.Check, R.Message.Edits,
              /*IsProven=*/true, Diagnostic, Actions);
  for (const Remark &Note : R.Notes)
    addAction("suggested: " + Note.Text, Note.Edits, /*IsProven=*/false,
              Diagnostic, Actions);
}

json::Object Describer::describe(const Document &D, const Verdict &V) {
  json::Array Diagnostics, Actions;
  if (!V.Problem.empty())
    Diagnostics.push_back(
        diagnostic(range(D.Path, 0, 0), Severity::Error, V.Problem));
  for (const Verdict::Item &Item : V.Items)
    if (std::optional<json::Object> Diagnostic = diagnosticOf(Item)) {
      addActions(Item.Detail, *Diagnostic, Actions);
      Diagnostics.push_back(std::move(*Diagnostic));
    }
  // Without findings, nothing that is shown can be out of date.
  if (!V.Items.empty())
    for (const StandIn::Patch &P : D.Analysed.patches()) {
      const StringRef Lines = StringRef(D.Text).slice(P.Begin, P.End).trim();
      const size_t Begin = Lines.data() - D.Text.data();
      Diagnostics.push_back(diagnostic(
          range(D.Path, Begin, Begin + Lines.size()), Severity::Error,
          "invalid syntax; the findings do not take this edit into account",
          "syntax-error"));
    }
  return json::Object{{"diagnostics", std::move(Diagnostics)},
                      {"actions", std::move(Actions)}};
}

json::Array describe(Documents Open, ArrayRef<Verdict> Verdicts) {
  Describer Writer(Open);
  json::Array Result;
  for (const auto &[D, V] : zip_equal(Open, Verdicts))
    Result.push_back(Writer.describe(*D, V));
  return Result;
}

std::optional<int64_t> lineOf(const json::Object &Located, StringRef Side) {
  const json::Object *Range = Located.getObject("range");
  const json::Object *At = Range ? Range->getObject(Side) : nullptr;
  return At ? At->getInteger("line") : std::nullopt;
}

json::Array actionsOnLines(const json::Array &Actions, int64_t First,
                           int64_t Last) {
  json::Array Result;
  for (const json::Value &Action : Actions) {
    const json::Object &Diagnostic =
        *Action.getAsObject()->getArray("diagnostics")->front().getAsObject();
    if (const auto Line = lineOf(Diagnostic, "start");
        First <= Line && Line <= Last)
      Result.push_back(Action);
  }
  return Result;
}

} // namespace tensorlife::server
