//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes arbitrary bytes through the reader, the finders and every format.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TEST_RUNTIME_UNIT_EXERCISE_H
#define TENSORLIFE_TEST_RUNTIME_UNIT_EXERCISE_H

#include "tools/trace/formats/Formats.h"
#include "tools/trace/formats/LiveView.h"
#include <sstream>

namespace tensorlife::trace {

inline Result<Trace> parseBytes(std::string_view Bytes) {
  return parseTrace([&](uint64_t Offset, uint64_t Size) {
    return std::string(
        Bytes.substr(std::min<uint64_t>(Offset, Bytes.size()), Size));
  });
}

/// Returns the verdict, or nothing if the bytes were refused.
inline std::optional<Verdict> exercise(std::string_view Bytes) {
  Result<Trace> Run = parseBytes(Bytes);
  if (!Run)
    return std::nullopt;
  // Reading real binaries would take most of the time.
  for (format::ModuleRecord &Module : Run->Modules)
    Module.Path = 0;
  FindingOptions Options;
  Options.Limit = 1 << 20;
  Report Whole;
  Whole.add(std::move(*Run), Options, {});
  std::ostringstream Out;
  for (auto *Write :
       {writeText, writeHtml, writeJson, writeSnapshot, writePerfetto})
    Write(Whole, Out);
  writeLiveView({Whole.processes().front().get()}, Out);
  return Whole.verdict();
}

} // namespace tensorlife::trace

#endif // TENSORLIFE_TEST_RUNTIME_UNIT_EXERCISE_H
