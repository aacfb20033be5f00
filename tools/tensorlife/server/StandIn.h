//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The text that is analysed in place of a buffer with half-typed lines.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_STANDIN_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_STANDIN_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>
#include <vector>

namespace tensorlife::server {

/// The sizes of the whole lines that both texts start with, and end with.
std::pair<size_t, size_t> commonLines(llvm::StringRef Old, llvm::StringRef New);

/// A buffer, with the lines that an edit broke put back as they were.
///
/// A parser's recovery would lose the broken statement, and often the rest of
/// its block. Findings would then come and go with each key.
class StandIn {
public:
  /// Lines of the buffer that do not parse.
  struct Patch {
    size_t Begin, End;
    std::string Original;
  };

  /// \p Saved is what the first buffer is taken to be an edit of.
  explicit StandIn(std::string Saved = {}) : Buffer(std::move(Saved)) {}

  void update(llvm::StringRef Edited,
              llvm::function_ref<bool(llvm::StringRef)> Parses);

  std::string text() const;
  const std::vector<Patch> &patches() const { return Patches; }

  /// Where the \p Length bytes at \p Offset of \c text are in the buffer,
  /// unless some of them were put back.
  std::optional<size_t> find(size_t Offset, size_t Length) const;

private:
  size_t addPatchFor(llvm::StringRef Edited);

  std::string Buffer;
  std::vector<Patch> Patches; ///< In order, and apart.
};

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_STANDIN_H
