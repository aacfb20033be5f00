//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Plans which headers to precompile for which files, and has them built.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_SHAREDHEADERS_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_SHAREDHEADERS_H

#include "frontend/cxx/parse/HeaderLayer.h"
#include "frontend/cxx/parse/Survey.h"
#include "support/Workers.h"

namespace tensorlife {

/// The files' lists of headers form a tree of common beginnings. A layer ends
/// where that tree branches, so a file gets no header that it does not include.
class SharedHeaders {
public:
  using Continuation = llvm::unique_function<void(LayerStack)>;

  SharedHeaders(const Cache &Store, Disk &Files, Workers &Pool, bool MayBuild)
      : Store(Store), Files(Files), Pool(Pool), MayBuild(MayBuild) {}

  /// Counts a file that is going to ask for its layers.
  void expect(const Survey &Needs);

  /// Calls \p Then with the layers for \p Job, at once or when they are built.
  /// Only if \p IsInFocus are they built for this one file, for its next edit.
  void provide(const Compilation &Job, const Survey &Needs, bool IsInFocus,
               Continuation Then);

  unsigned layersBuilt() const { return LayersBuilt; }
  double secondsSpent() const { return Milliseconds / 1000.0; }

private:
  /// Stands for the first few headers of some files.
  struct Prefix {
    enum { Unknown, Missing, Building, Unusable, Ready } State = Unknown;
    unsigned Users = 0;
    HeaderLayer Layer;
    std::vector<const HeaderLayer *> Stack;
    std::vector<llvm::unique_function<void()>> Waiting;
  };
  struct Request;

  Prefix &prefix(const Survey &Needs, unsigned Length);
  Prefix &lookUp(const Survey &Needs, unsigned Length);
  bool isWorthBuilding(const Request &Asked, unsigned Length);
  void advance(Request Asked);
  void build(const Request &Asked, unsigned Length);

  const Cache &Store;
  Disk &Files;
  Workers &Pool;
  bool MayBuild;
  std::map<Digest, Prefix> Prefixes;
  unsigned LayersBuilt = 0, Milliseconds = 0;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_SHAREDHEADERS_H
