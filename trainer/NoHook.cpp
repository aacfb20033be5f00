//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for Hook.cpp in a build without Python.
///
//===----------------------------------------------------------------------===//

#include "Hook.h"
#include <stdexcept>

namespace trainer {

struct Hook::Interpreter {};

Hook::Hook(const std::string &Path, int64_t) {
  if (!Path.empty())
    throw std::runtime_error(
        "this build has no --hook; install python3-dev and build it again");
}

Hook::~Hook() = default;
void Hook::pauseCollector() {}
void Hook::restoreCollector() {}
bool Hook::afterStep(int64_t, double) { return true; }

} // namespace trainer
