//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Library headers that are parsed once for many files.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_HEADERLAYER_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_HEADERLAYER_H

#include "frontend/cxx/commands/Compilation.h"
#include "support/Disk.h"

namespace tensorlife {

/// The hash of a file's path or of an identifier. A collision can only make a
/// file do without shared headers.
using NameHash = uint64_t;

struct Inclusion {
  /// Stands for the command line, as the includer of what -include names.
  static constexpr NameHash CommandLine = 0;

  NameHash Includer = CommandLine, Included = 0;

  friend bool operator<(Inclusion A, Inclusion B) {
    return std::tie(A.Includer, A.Included) < std::tie(B.Includer, B.Included);
  }
  template <typename IO> void map(IO &Fields) { Fields(Includer, Included); }
};

/// A precompiled header without function bodies, on top of the layer before it.
/// The rest is what it takes to tell whether a file may use it.
struct HeaderLayer {
  /// A failure is stored too, so that it is not repeated in every run.
  bool Compiles = false;
  Digest Precompiled;
  unsigned Milliseconds = 0; ///< The CPU time of the worker that built it.
  /// How many headers the layers below hold, and the path of the one beneath.
  unsigned HeadersBelow = 0;
  std::string PathBelow;
  Digest InputKey;

  /// The headers that were asked for.
  std::vector<NameHash> Roots;
  std::vector<Inclusion> Inclusions;
  /// Every name that was searched for on the include path.
  std::vector<std::string> SearchedNames;
  /// Every identifier in the headers, sorted. No other macro can affect them.
  std::vector<NameHash> Identifiers;
  /// The macros that may differ if the roots come in another order, sorted.
  std::vector<NameHash> Contested;

  template <typename IO> void map(IO &Fields) {
    Fields(Compiles, Precompiled, Milliseconds, HeadersBelow, PathBelow,
           InputKey, Roots, Inclusions, SearchedNames, Identifiers, Contested);
  }
};

/// Layers from the bottom up.
using LayerStack = llvm::ArrayRef<const HeaderLayer *>;

/// Precompiles \p Headers on top of \p Below with the flags of \p Job, into
/// \p Store. Gives nothing if the result could not be written.
std::optional<HeaderLayer> buildLayer(const Compilation &Job, LayerStack Below,
                                      llvm::ArrayRef<std::string> Headers,
                                      const Cache &Store);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_HEADERLAYER_H
