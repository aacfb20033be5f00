//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The libraries on this machine that a project is parsed against.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_LIBRARIES_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_LIBRARIES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace tensorlife {

struct Libraries {
  /// The folder with libtorch's include/ in it. Empty if there is none.
  std::string Torch;
  /// Those of libtorch, CUDA and Python that the compiler does not search.
  std::vector<std::string> IncludeFolders;
  /// The flag for the C++ standard that this libtorch needs.
  std::string Standard = "-std=gnu++20";

  /// \p GivenTorch is the user's choice, or empty. \p Root is the project's.
  static llvm::Expected<Libraries> find(llvm::StringRef GivenTorch,
                                        llvm::StringRef Root);

  /// Such as "libtorch 2.1 in /usr", or nothing if there is none.
  std::string describeTorch() const;

  /// Whether \p Header is in one of these, or in a folder of the system's.
  bool provide(llvm::StringRef Header) const;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_LIBRARIES_H
