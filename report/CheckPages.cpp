//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks up a check's page, and takes its first words for a description.
///
//===----------------------------------------------------------------------===//

#include "report/CheckPages.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tensorlife;

ArrayRef<CheckPage> tensorlife::checkPages() {
  static const CheckPage Pages[] = {
#include "CheckPages.inc"
  };
  return Pages;
}

std::string CheckPage::description() const {
  const StringRef AfterTitle = Markdown.split("\n\n").second;
  std::string Paragraph = AfterTitle.split("\n\n").first.str();
  for (char &C : Paragraph)
    if (C == '\n')
      C = ' ';
  return Paragraph;
}

std::string CheckPage::summary() const {
  const std::string Paragraph = description();
  const size_t Stop = Paragraph.find(". ");
  return Stop == std::string::npos ? Paragraph : Paragraph.substr(0, Stop + 1);
}

static StringRef shortName(StringRef Check) {
  Check.consume_front("tensor-");
  return Check;
}

Error tensorlife::explain(StringRef Check, raw_ostream &OS) {
  if (Check.empty()) {
    for (const CheckPage &Page : checkPages())
      OS << Page.Check << "\n    " << Page.summary() << '\n';
    return Error::success();
  }

  // A name that was copied from a warning may come with its brackets.
  const StringRef Wanted = shortName(Check.trim("[]"));
  auto Distance = [&](const CheckPage &Page) {
    return shortName(Page.Check).edit_distance_insensitive(Wanted);
  };
  const CheckPage &Nearest =
      *min_element(checkPages(), [&](const CheckPage &A, const CheckPage &B) {
        return Distance(A) < Distance(B);
      });
  if (Distance(Nearest) == 0) {
    OS << Nearest.Markdown;
    return Error::success();
  }
  const bool IsTypo = Distance(Nearest) <= Wanted.size() / 3;
  return createStringError("there is no check '" + Check + "'; " +
                           (IsTypo ? "did you mean '" + Nearest.Check + "'?"
                                   : Twine("'tensorlife explain' lists them")));
}
