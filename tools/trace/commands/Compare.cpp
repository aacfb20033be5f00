//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// 'tensorlife report --compare'.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Compare.h"
#include "tools/trace/formats/Formats.h"
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

/// \p Path is a JSON report, or stands for traces.
static Result<Profile> loadProfile(const std::string &Path,
                                   const Request &Asked) {
  auto Refuse = [&](const std::string &Reason) {
    return Error{"cannot compare '" + printable(Path) + "': " + Reason};
  };
  std::error_code Ignored;
  std::ostringstream Json;
  if (fs::exists(Path, Ignored) && !fs::is_directory(Path, Ignored) &&
      !startsLikeTrace(Path)) {
    std::ifstream File(Path, std::ios::binary);
    if (!File)
      return Refuse(strerror(errno));
    // An endless stream of something else is not read to its end.
    if ((File >> std::ws).peek() == '{')
      Json << File.rdbuf();
  } else {
    Result<std::vector<std::string>> Files = gatherTraces({Path});
    if (!Files)
      return Files.error();
    writeJson(Report(*Files, Asked.Options, Asked.Known), Json);
  }
  Result<Profile> Parsed = parseProfile(Json.str());
  if (!Parsed)
    return Refuse(Parsed.error().Message);
  return Parsed;
}

int trace::compareRuns(const Request &Asked) {
  Result<Profile> Before = loadProfile(Asked.Operands[0], Asked);
  if (!Before)
    return fail(Before.error());
  Result<Profile> After = loadProfile(Asked.Operands[1], Asked);
  if (!After)
    return fail(After.error());
  Comparison Change(*Before, *After, Asked.Allowed.value_or(Tolerance()));
  writeComparison(Change, std::cout);
  return statusAfterWriting(Change.verdict(), std::cout);
}
