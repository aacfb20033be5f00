//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The user's Python code, and its cyclic collector.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_HOOK_H
#define TENSORLIFE_TRAINER_HOOK_H

#include <cstdint>
#include <memory>
#include <string>

namespace trainer {

/// There can be one at a time. With an empty path, it does nothing.
class Hook {
public:
  Hook(const std::string &Path, int64_t GcEvery);
  ~Hook();

  /// Keeps Python from collecting at times of its own choice, unless GcEvery is
  /// negative. The other puts the collector back as it was.
  void pauseCollector();
  void restoreCollector();

  /// Calls on_step(), and collects if that is due. Returns whether to go on.
  bool afterStep(int64_t Step, double Loss);

private:
  struct Interpreter;
  std::unique_ptr<Interpreter> Python;
};

/// Restores the collector on every way out, an exception included.
class CollectorPause {
public:
  explicit CollectorPause(Hook &Script) : Script(Script) {
    Script.pauseCollector();
  }
  CollectorPause(const CollectorPause &) = delete;
  ~CollectorPause() { Script.restoreCollector(); }

private:
  Hook &Script;
};

} // namespace trainer

#endif // TENSORLIFE_TRAINER_HOOK_H
