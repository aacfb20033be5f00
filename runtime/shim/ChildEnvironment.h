//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Hands the shim on to a program whose parent has cleared or changed its
/// environment, so that all of a run is observed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CHILDENVIRONMENT_H
#define TENSORLIFE_RUNTIME_SHIM_CHILDENVIRONMENT_H

#include <cstddef>

namespace tensorlife::shim {

/// Finds the shim's own file. A child of vfork may then use the class below.
void prepareForChildren();

/// Changes nothing outside 'tensorlife run', or for another run inside it.
class ChildEnvironment {
public:
  enum Lookup { AsGiven, InSearchPath };

  /// If \p Program cannot load the shim, the run is told instead.
  ChildEnvironment(char *const *Given, const char *Program, Lookup Where);
  ChildEnvironment(const ChildEnvironment &) = delete;
  ~ChildEnvironment();

  bool isChanged() const { return AddedCount; }
  char *const *variables() const { return Variables; }
  /// For system and popen, which take no environment: a command for the shell
  /// that sets the missing variables, and runs \p Command in a new shell.
  const char *wrap(const char *Command);

private:
  void restore();

  char *const *Variables;
  /// The variables that were added come first.
  size_t AddedCount = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CHILDENVIRONMENT_H
