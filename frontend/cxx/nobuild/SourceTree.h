//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The sources under a folder, and how they include each other.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_SOURCETREE_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_SOURCETREE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace tensorlife {

/// Stands in for a build system, from the preprocessor's directives alone.
class SourceTree {
public:
  /// A folder with more C++ files than this is refused.
  static constexpr unsigned FileLimit = 100000;

  /// Whether an installed library or the system provides a header.
  using IsInstalled = llvm::function_ref<bool(llvm::StringRef)>;

  struct IncludeFolder {
    std::string Path;
    bool IsAngled = false; ///< It is needed for an #include <...>.
  };

  /// A file to parse, and what that takes.
  struct Unit {
    std::string Path;
    /// The project's files that it may include, directly or not. Sorted.
    std::vector<std::string> Headers;
    std::vector<IncludeFolder> Folders; ///< The nearest first.
    std::vector<std::string> Templates; ///< Of the headers that a build makes.
    bool UsesTorch = false;
    bool UsesCuda = false;
    /// It calls the runtime's allocator, or lacks a header of CUDA's libraries.
    bool NeedsRuntime = false;
    bool IsCuda = false; ///< It is written for nvcc, whatever it is called.
  };

  /// \p Root must be a real path.
  static llvm::Expected<SourceTree> scan(llvm::StringRef Root,
                                         IsInstalled Installed);

  /// Whether \p Folder holds what a tool made or someone else wrote.
  static bool isForeignFolder(llvm::StringRef Folder);

  /// Returns the unit at \p Path, or null.
  const Unit *find(llvm::StringRef Path) const;

  /// The sources, and the headers that nothing includes, sorted by path.
  std::vector<Unit> Units;
  /// The include folders of the libraries that the project carries along.
  std::vector<std::string> VendoredFolders;
  /// The macros that switch the use of libtorch or CUDA on, and what the build
  /// files set. BuildSettings has their forms.
  std::vector<std::string> Switches;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_SOURCETREE_H
