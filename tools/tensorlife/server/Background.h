//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One task in a process of its own, which can be dropped at any time.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_SERVER_BACKGROUND_H
#define TENSORLIFE_TOOLS_TENSORLIFE_SERVER_BACKGROUND_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <memory>
#include <string>

namespace tensorlife::server {

/// Unlike with \c Workers, the caller does the waiting, and so can listen to
/// the editor meanwhile.
class Background {
public:
  /// Runs \p Work in a copy of this process.
  static llvm::Expected<std::unique_ptr<Background>>
  start(llvm::function_ref<std::string()> Work);

  Background(int Process, int Pipe) : Process(Process), Pipe(Pipe) {}
  Background(const Background &) = delete;
  Background &operator=(const Background &) = delete;
  /// Ends the task, if it still runs.
  ~Background();

  /// Becomes readable when \c receive would not wait.
  int descriptor() const { return Pipe; }
  /// Returns false once the task has ended.
  bool receive();
  /// What the task returned. It is cut short if the task crashed.
  llvm::StringRef output() const { return Output; }

private:
  int Process, Pipe;
  std::string Output;
};

} // namespace tensorlife::server

#endif // TENSORLIFE_TOOLS_TENSORLIFE_SERVER_BACKGROUND_H
