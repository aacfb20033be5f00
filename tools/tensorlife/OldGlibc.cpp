//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lets the small command run with glibc 2.34, which lacks one function that
/// LLVM's archives call.
///
//===----------------------------------------------------------------------===//

#include <cstdint>
#include <ctime>
#include <unistd.h>

/// LLVM names temporary files with this, and tries again if a name is taken.
extern "C" uint32_t arc4random() noexcept {
  if (uint32_t Number = 0; getentropy(&Number, sizeof(Number)) == 0)
    return Number;
  timespec Now{};
  clock_gettime(CLOCK_MONOTONIC, &Now);
  return Now.tv_nsec;
}
