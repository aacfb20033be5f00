//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares diagnostics, and moves them with their lines.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/Preview.h"
#include "tools/tensorlife/server/Diagnostics.h"

using namespace llvm;

namespace tensorlife::server {

static bool hasLike(const json::Array &All, const json::Object &Diagnostic) {
  return any_of(All, [&](const json::Value &Entry) {
    const json::Object &Other = *Entry.getAsObject();
    return Other.getString("code") == Diagnostic.getString("code") &&
           lineOf(Other, "start") == lineOf(Diagnostic, "start");
  });
}

static std::string messageOf(const json::Value &Diagnostic) {
  return Diagnostic.getAsObject()->getString("message")->str();
}

Preview::Preview(std::string Text, const json::Array &Whole,
                 const json::Array &Alone)
    : Text(std::move(Text)) {
  for (const json::Value &Diagnostic : Whole)
    if (!hasLike(Alone, *Diagnostic.getAsObject()))
      Missed.push_back(*Diagnostic.getAsObject());
  for (const json::Value &Diagnostic : Alone)
    if (!hasLike(Whole, *Diagnostic.getAsObject()))
      Refuted.insert(messageOf(Diagnostic));
}

static int64_t countLineEnds(StringRef Text) {
  return Text.count('\n') + Text.count('\r') - Text.count("\r\n");
}

/// Drops what lay on the lines that changed.
void Preview::follow(StringRef Uri, StringRef Edited) {
  const StringRef Old = Text;
  const auto [Head, Tail] = commonLines(Old, Edited);
  const int64_t FirstChanged = countLineEnds(Old.take_front(Head)),
                FirstKept =
                    Tail ? countLineEnds(Old.drop_back(Tail)) : INT64_MAX,
                Added = countLineEnds(Edited) - countLineEnds(Old);
  auto Move = [&](json::Object &Located) {
    if (lineOf(Located, "start") < FirstKept)
      return lineOf(Located, "end") < FirstChanged;
    for (const StringRef Side : {"start", "end"}) {
      const int64_t Line = *lineOf(Located, Side) + Added;
      (*Located.getObject("range")->getObject(Side))["line"] = Line;
    }
    return true;
  };

  for (json::Object &Diagnostic : std::exchange(Missed, {})) {
    if (!Move(Diagnostic))
      continue;
    if (json::Array *Notes = Diagnostic.getArray("relatedInformation"))
      for (json::Value &Note : std::exchange(*Notes, json::Array()))
        if (json::Object &At = *Note.getAsObject()->getObject("location");
            At.getString("uri") != Uri || Move(At))
          Notes->push_back(std::move(Note));
    Missed.push_back(std::move(Diagnostic));
  }
  Text = Edited;
}

json::Array Preview::correct(json::Array Alone, StringRef Uri,
                             StringRef Edited) {
  if (Edited != Text)
    follow(Uri, Edited);
  json::Array Result;
  for (json::Value &Diagnostic : Alone)
    if (!Refuted.count(messageOf(Diagnostic)))
      Result.push_back(std::move(Diagnostic));
  for (const json::Object &Diagnostic : Missed)
    if (!hasLike(Result, Diagnostic))
      Result.push_back(json::Object(Diagnostic));
  return Result;
}

} // namespace tensorlife::server
