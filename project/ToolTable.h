//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The table [tool.tensorlife] of a pyproject.toml.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_TOOLTABLE_H
#define TENSORLIFE_PROJECT_TOOLTABLE_H

#include "llvm/Support/Error.h"
#include <optional>
#include <string>
#include <vector>

namespace tensorlife {

struct ToolSetting {
  std::string Key;
  unsigned Line = 0;
  enum TypeKind : uint8_t { String, Strings, Other } Type = Other;
  std::vector<std::string> Values;
};

using ToolTable = std::vector<ToolSetting>;

/// Returns the settings in the order of their lines, or nothing if the file at
/// \p Path has no table for us.
llvm::Expected<std::optional<ToolTable>> readToolTable(llvm::StringRef Path);

/// The error for a mistake on \p Line of the TOML file at \p Path.
llvm::Error invalidToml(llvm::StringRef Path, unsigned Line,
                        const llvm::Twine &Cause);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_TOOLTABLE_H
