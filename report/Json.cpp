//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the results in tensorlife's own JSON, which leaves nothing out.
///
//===----------------------------------------------------------------------===//

#include "llvm/Support/JSON.h"
#include "report/Formats.h"

using namespace llvm;
using namespace tensorlife;

namespace {

class JsonWriter {
public:
  JsonWriter(SourceTexts &Texts, raw_ostream &OS)
      : Texts(Texts), J(OS, /*IndentSize=*/2) {}

  void write(const Results &All);

private:
  template <typename Range> void writeList(StringRef Key, const Range &Items) {
    J.attributeArray(Key, [&] {
      for (const auto &Item : Items)
        J.object([&] { write(Item); });
    });
  }
  void write(const Position &At);
  void write(const TextEdit &Edit);
  void write(const Remark &R, StringRef EditsKey = "suggestion");
  void write(const Result &R);
  void write(const FindingLine &At);
  void write(const Problem &P);
  void write(const UnexplainedGrowth &G);

  SourceTexts &Texts;
  json::OStream J;
};

} // namespace

void JsonWriter::write(const Position &At) {
  const LineAndColumn Place = Texts.locate(At.Path, At.Offset);
  J.attribute("path", toUTF8(At.Path));
  J.attribute("line", Place.Line);
  J.attribute("column", Place.ByteColumn);
  J.attribute("offset", At.Offset);
}

void JsonWriter::write(const TextEdit &Edit) {
  write(Edit.At);
  J.attribute("length", Edit.Length);
  J.attribute("text", Edit.Text);
}

void JsonWriter::write(const Remark &R, StringRef EditsKey) {
  J.attribute("message", toUTF8(R.Text));
  write(R.At);
  writeList(EditsKey,
            fitsInJson(R.Edits) ? ArrayRef(R.Edits) : ArrayRef<TextEdit>());
}

void JsonWriter::write(const Result &R) {
  J.attribute("check", R.Detail.Check);
  J.attribute("level", R.IsError ? "error" : "warning");
  J.attribute("weight", spell(R.Detail.Weighs));
  if (R.Detail.Bytes)
    J.attribute("bytes", R.Detail.Bytes);
  J.attribute("function", R.Id.Function);
  J.attribute("fingerprint", R.Fingerprint);
  write(R.Detail.Message, "fix");
  writeList("notes", R.Detail.Notes);
  if (R.Cost)
    J.attributeObject("trace", [&] {
      J.attribute("held_bytes", R.Cost->HeldBytes);
      J.attribute("off_peak_bytes", R.Cost->OffPeakBytes);
      J.attribute("off_peak_together_bytes", R.Cost->OffPeakTogetherBytes);
      writeList("shared_with", R.Cost->SharedWith);
    });
}

void JsonWriter::write(const FindingLine &At) {
  J.attribute("path", toUTF8(At.Path));
  J.attribute("line", At.Line);
}

void JsonWriter::write(const Problem &P) {
  J.attribute("level", P.IsError ? "error" : "warning");
  J.attribute("message", toUTF8(P.Text));
  if (P.Offset)
    write(Position{P.Path, *P.Offset});
  else if (!P.Path.empty())
    J.attribute("path", toUTF8(P.Path));
}

void JsonWriter::write(const UnexplainedGrowth &G) {
  J.attribute("message", toUTF8(G.Description));
  J.attribute("bytes", G.Bytes);
  J.attribute("path", toUTF8(G.File));
  if (G.Line)
    J.attribute("line", G.Line);
}

void JsonWriter::write(const Results &All) {
  J.object([&] {
    J.attribute("version", 1);
    J.attribute("complete", All.isComplete() && !All.IsPartial);
    J.attribute("files_checked", All.Checked);
    J.attribute("files_failed", All.Failed);
    J.attribute("known_findings", All.Known);
    writeList("findings", All.Findings);
    writeList("problems", All.Problems);
    if (All.Unexplained)
      writeList("unexplained_growth", *All.Unexplained);
  });
}

void tensorlife::writeJson(const Results &All, SourceTexts &Texts,
                           raw_ostream &OS) {
  JsonWriter(Texts, OS).write(All);
  OS << '\n';
}
