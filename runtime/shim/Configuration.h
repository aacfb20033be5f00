//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the process was started with. It is copied, since a program may change
/// its environment and its title.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CONFIGURATION_H
#define TENSORLIFE_RUNTIME_SHIM_CONFIGURATION_H

#include "runtime/RunNotes.h"
#include <climits>

namespace tensorlife::shim {

struct Configuration {
  /// The trace's file or folder, as an absolute path.
  char Target[PATH_MAX];
  uint64_t TraceBytes;
  /// Zero unless 'tensorlife run' started the process.
  uint32_t Run;
  bool RecordsArguments;
  /// Each word ends in a null byte.
  std::string_view CommandLine;
};

/// Returns whether the environment asks for a trace. To be called once.
bool readConfiguration();
const Configuration &configuration();
void setTarget(const char *Path);

/// Does nothing outside a run. A child of vfork may call it.
void tellRun(RunNote Kind, std::string_view Path);

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CONFIGURATION_H
