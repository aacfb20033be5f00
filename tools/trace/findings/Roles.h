//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells what each site's memory is for.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_ROLES_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_ROLES_H

#include "tools/trace/findings/Steps.h"
#include <array>

namespace tensorlife::trace {

enum class Role {
  Parameters,
  Gradients,
  OptimizerState,
  SavedActivations,
  Inputs,
  Workspaces,
  Other
};

/// Whether it stays between its uses by design.
inline bool isModelState(Role Purpose) {
  return Purpose == Role::Parameters || Purpose == Role::Gradients ||
         Purpose == Role::OptimizerState;
}

/// The names in reports, by Role.
constexpr std::string_view RoleNames[] = {
    "parameters", "gradients", "optimizer state", "saved activations", "inputs",
    "workspaces", "other"};

/// Bytes by Role.
using Split = std::array<uint64_t, std::size(RoleNames)>;

class Roles {
public:
  Roles(const Trace &Run, Symbolizer &Symbols);

  Role of(format::SiteId Site);
  Split split(unsigned Pool,
              const std::function<uint64_t(format::SiteId)> &BytesOf);

private:
  Role find(format::SiteId Site) const;

  const Trace &Run;
  Symbolizer &Symbols;
  std::vector<std::optional<Role>> Known;
  /// For each site, one place where a block of it was last used.
  std::vector<format::StackId> UseOf;
  /// For a site that moves blocks to another device, where one came from.
  std::map<format::SiteId, format::SiteId> MovedFrom;
  /// Whether a site still allocates after its first block's last use.
  std::vector<bool> Recurs;
};

/// As in "parameters 1.0 MiB, inputs 2.0 MiB", with the largest part first.
std::string describeSplit(const Split &Parts);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_ROLES_H
