//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Picks the Python variable that keeps a site's blocks.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_HOLDERS_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_HOLDERS_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

struct Holder {
  /// Printable, or empty if none is known.
  std::string Name;
  format::Hold How = format::Hold::Directly;
  uint64_t Bytes = 0;
  /// Whether it had just one block of the site.
  bool HasOne = false;

  /// The path up to its first series, which all that lies in it shares.
  std::string container() const { return Name.substr(0, Name.find("[*]")); }
};

class Holders {
public:
  explicit Holders(const Trace &Run);

  /// The one that was seen with the most of the site's bytes.
  const Holder &of(format::SiteId Site) const { return Largest[Site]; }
  /// Whether a plain variable was seen with one of the site's blocks.
  bool isBound(format::SiteId Site) const { return Bound[Site]; }

private:
  std::vector<Holder> Largest;
  std::vector<bool> Bound;
};

/// Looks for the statement that puts entries into \p Keeper, in the Python
/// files on \p Stack as they are now.
std::optional<SourceFrame> findStore(const Holder &Keeper,
                                     const SourceStack &Stack);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_HOLDERS_H
