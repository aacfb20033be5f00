//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Holds a name in Linux's abstract namespace of sockets. One process at most
/// has each name, and it goes with that process.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_LOCALSOCKET_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_LOCALSOCKET_H

#include "runtime/RunNotes.h"
#include <optional>
#include <string>

namespace tensorlife::trace {

class LocalSocket {
public:
  LocalSocket() = default;
  LocalSocket(const LocalSocket &) = delete;
  ~LocalSocket() { close(); }

  /// Returns an errno.
  int bind(const sockaddr_un &Address);
  void close();

  int descriptor() const { return Descriptor; }
  /// The next datagram, if one is waiting.
  std::optional<std::string> receive();

private:
  int Descriptor = -1;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_LOCALSOCKET_H
