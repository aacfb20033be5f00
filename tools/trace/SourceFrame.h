//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A stack frame in terms of the source.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_SOURCEFRAME_H
#define TENSORLIFE_TOOLS_TRACE_SOURCEFRAME_H

#include <cstdint>
#include <string>
#include <string_view>

namespace tensorlife::trace {

/// Its strings are as the trace or the binary has them. See printable().
struct SourceFrame {
  /// Qualified, without parameters and template arguments. It may be empty.
  std::string Function;
  /// Empty without debug information.
  std::string File;
  unsigned Line = 0;
  /// The binary and the address in it. Empty for Python.
  std::string Module;
  uint64_t Address = 0;
  /// Whether it is the program's own code, not libtorch's or another library's.
  bool IsUser = false;

  /// "FILE:LINE", or else "MODULE+0xADDRESS". A file below the current folder
  /// is named from there. The result is printable.
  std::string location() const;
};

/// Works out SourceFrame::IsUser from the other fields.
bool isUserCode(const SourceFrame &Frame);

/// Turns a symbol into a SourceFrame::Function.
std::string functionName(const char *Symbol);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_SOURCEFRAME_H
