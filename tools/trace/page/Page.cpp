//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes a report as one page.
///
/// The run's texts travel as data, which the script puts into text nodes. The
/// page's policy lets only that script run, and forbids all requests.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Formats.h"
#include "tools/trace/page/PageData.h"
#include <sstream>

using namespace tensorlife;
using namespace tensorlife::trace;

// Style, Body, Script and ScriptHash.
#include "PageParts.inc"

static void writeReplacing(std::string_view Text,
                           const std::map<char, std::string_view> &Spellings,
                           std::ostream &Out) {
  for (char Letter : Text) {
    if (auto Found = Spellings.find(Letter); Found != Spellings.end())
      Out << Found->second;
    else
      Out << Letter;
  }
}

void trace::writeHtml(const Report &Whole, std::ostream &Out) {
  Out << "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\""
         "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
      << ScriptHash
      << "'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, "
         "initial-scale=1\">\n"
         "<title>tensorlife report</title>\n<style>\n"
      << Style << "</style>\n"
      << Body;

  // Some CI servers show their files with scripts switched off.
  std::ostringstream Text;
  writeText(Whole, Text);
  Out << "<pre id=\"text\">The charts need JavaScript.\n\n";
  writeReplacing(Text.str(), {{'&', "&amp;"}, {'<', "&lt;"}}, Out);

  Out << "</pre>\n<script id=\"report\" type=\"application/json\">";
  writeReplacing(pageDataOf(Whole), {{'<', "\\u003c"}}, Out);
  Out << "</script>\n<script>" << Script << "</script>\n</html>\n";
}

bool trace::startsLikeHtml(std::string_view Start) {
  return startsWith(Start, "<!DOCTYPE html>") &&
         contains(Start, "<title>tensorlife report</title>");
}
