//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A file whose text passes through a function when it is read.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_FILTEREDFILE_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_FILTEREDFILE_H

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace tensorlife {

class FilteredFile : public llvm::vfs::File {
public:
  using Text = llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>;
  /// \p IsSource is false for a precompiled header.
  using Filter = llvm::unique_function<Text(Text Read, bool IsSource)>;

  FilteredFile(std::unique_ptr<llvm::vfs::File> Real, Filter Apply)
      : Real(std::move(Real)), Apply(std::move(Apply)) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return Real->status(); }
  llvm::ErrorOr<std::string> getName() override { return Real->getName(); }
  std::error_code close() override { return Real->close(); }

  Text getBuffer(const llvm::Twine &Name, int64_t Size,
                 bool RequiresNullTerminator, bool IsVolatile) override {
    // Only the lexer needs a terminator.
    return Apply(
        Real->getBuffer(Name, Size, RequiresNullTerminator, IsVolatile),
        RequiresNullTerminator);
  }

private:
  std::unique_ptr<llvm::vfs::File> Real;
  Filter Apply;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_FILTEREDFILE_H
