//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The environment variables that switch the shim on and configure it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SETTINGS_H
#define TENSORLIFE_RUNTIME_SETTINGS_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace tensorlife {

/// The trace's file, or a folder for traces. The shim is off without it.
constexpr char TraceVariable[] = "TENSORLIFE_TRACE";
/// The size of each trace.
constexpr char TraceSizeVariable[] = "TENSORLIFE_TRACE_SIZE";
/// With the value 1, a trace holds its process's whole command line.
constexpr char ArgumentsVariable[] = "TENSORLIFE_RECORD_ARGUMENTS";
/// The number by which 'tensorlife run' knows its processes.
constexpr char RunVariable[] = "TENSORLIFE_RUN";
/// Ends the name of each trace that the shim puts into a folder.
constexpr char TraceExtension[] = ".tltrace";

/// Calls \p Visit with the name of each variable that loads the shim at the
/// absolute \p Path, and with the entry that has to come first in it.
template <typename Visitor>
void forEachLoaderEntry(std::string_view Path, Visitor Visit) {
  // LD_PRELOAD splits at spaces, and the search path does not.
  if (Path.find(' ') != std::string_view::npos) {
    std::string_view Folder = Path;
    Path.remove_prefix(Path.rfind('/') + 1);
    Folder.remove_suffix(Path.size() + 1);
    Visit("LD_LIBRARY_PATH", Folder);
  }
  Visit("LD_PRELOAD", Path);
  // AddressSanitizer would refuse to start behind another library.
  Visit("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/// Parses a size such as "4096", "2GiB" or "1.5 GB".
inline std::optional<uint64_t> parseSize(std::string_view Text) {
  double Number = 0, Scale = 1;
  bool SawDigit = false, SawPoint = false;
  for (; !Text.empty(); Text.remove_prefix(1)) {
    if (Text[0] == '.' && !SawPoint) {
      SawPoint = true;
    } else if (Text[0] >= '0' && Text[0] <= '9') {
      SawDigit = true;
      Number = Number * 10 + (Text[0] - '0');
      Scale *= SawPoint ? 10 : 1;
    } else {
      break;
    }
  }
  if (!Text.empty() && Text[0] == ' ')
    Text.remove_prefix(1);

  constexpr struct {
    std::string_view Name;
    double Bytes;
  } Units[] = {{"", 1},         {"B", 1},        {"KiB", 0x1p10},
               {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
               {"kB", 1e3},     {"KB", 1e3},     {"MB", 1e6},
               {"GB", 1e9},     {"TB", 1e12}};
  for (const auto &Unit : Units) {
    double Bytes = Number * Unit.Bytes / Scale;
    if (SawDigit && Text == Unit.Name && Bytes < 0x1p62)
      return static_cast<uint64_t>(Bytes);
  }
  return std::nullopt;
}

} // namespace tensorlife

#endif // TENSORLIFE_RUNTIME_SETTINGS_H
