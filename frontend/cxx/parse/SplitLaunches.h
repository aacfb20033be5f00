//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lets Clang read the kernel launches that a formatter has taken apart.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_SPLITLAUNCHES_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_SPLITLAUNCHES_H

#include "frontend/UnitFacts.h"
#include "llvm/Support/VirtualFileSystem.h"
#include <map>

namespace tensorlife {

/// nvcc accepts `kernel << <grid, block >> >()`, which is what Visual Studio
/// makes of a launch. This shows Clang the brackets joined, with no offset
/// changed.
class SplitLaunches : public llvm::vfs::ProxyFileSystem {
public:
  using ProxyFileSystem::ProxyFileSystem;

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

  std::unique_ptr<llvm::MemoryBuffer>
  join(std::unique_ptr<llvm::MemoryBuffer> Text);

  /// Makes the digests in \p Unit those of the texts as they are written.
  void restoreDigests(UnitFacts &Unit) const;

private:
  std::map<Digest, Digest> Originals;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_SPLITLAUNCHES_H
