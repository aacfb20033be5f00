//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a project tells us of its own types and functions.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_VOCABULARY_H
#define TENSORLIFE_MATCHERS_VOCABULARY_H

#include <string>
#include <vector>

namespace tensorlife {

/// Each entry is a qualified name, without template arguments.
struct Vocabulary {
  /// Classes that allocate device memory when constructed, and free it when
  /// destroyed.
  std::vector<std::string> DeviceOwningTypes;
  /// Classes that switch autograd off for their lifetime.
  std::vector<std::string> GuardTypes;
  /// Functions that return raw device memory, or store it through a pointer.
  std::vector<std::string> AllocationFunctions;
  std::vector<std::string> DeallocationFunctions;
  /// Functions that keep their arguments, and never differentiate them.
  std::vector<std::string> KeepingFunctions;
};

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_VOCABULARY_H
