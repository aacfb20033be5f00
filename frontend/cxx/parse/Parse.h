//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parses one file into its facts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_PARSE_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_PARSE_H

#include "frontend/UnitFacts.h"
#include "frontend/cxx/parse/HeaderLayer.h"

namespace tensorlife {

struct ParsedUnit {
  UnitFacts Unit;
  unsigned LayersUsed = 0;
  /// Why fewer layers were used than were offered.
  std::string Objection;

  template <typename IO> void map(IO &Fields) {
    Fields(Unit, LayersUsed, Objection);
  }
};

/// Parses \p Job with as many of \p Layers as is sound. Without a cache this is
/// a plain parse, which skips no function body in a library.
ParsedUnit parse(const Compilation &Job, LayerStack Layers, const Cache &Store);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_PARSE_H
