//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs clang-format's library on the text that fixes have written.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/Formatting.h"
#include "clang/Format/Format.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

/// A range that reaches a line's end would take in the next line too.
static tooling::Range withoutOuterSpace(tooling::Range Whole, StringRef Text) {
  const StringRef Code =
      Text.substr(Whole.getOffset(), Whole.getLength()).trim();
  return {unsigned(Code.data() - Text.data()), unsigned(Code.size())};
}

Error tensorlife::formatEditedLines(FixApplier &Applier, StringRef Path,
                                    StringRef StyleName) {
  const EditedText &File = Applier.textOf(Path);
  const std::string Text = File.result();
  Expected<format::FormatStyle> Style =
      format::getStyle(StyleName, Path, /*FallbackStyle=*/"none", Text);
  if (!Style)
    return Style.takeError();

  std::vector<tooling::Range> Ranges = File.editedRanges();
  for (tooling::Range &Range : Ranges)
    Range = withoutOuterSpace(Range, Text);
  const tooling::Replacements Layout =
      format::reformat(*Style, Text, Ranges, Path);
  return Applier.add(Fix(Layout.begin(), Layout.end())).takeError();
}
