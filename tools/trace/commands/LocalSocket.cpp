//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Binds and reads a datagram socket.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/LocalSocket.h"
#include <cerrno>
#include <climits>
#include <unistd.h>

using namespace tensorlife::trace;

int LocalSocket::bind(const sockaddr_un &Address) {
  close();
  Descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  return Descriptor >= 0 && ::bind(Descriptor,
                                   reinterpret_cast<const sockaddr *>(&Address),
                                   sizeof(Address)) == 0
             ? 0
             : errno;
}

void LocalSocket::close() {
  if (Descriptor >= 0)
    ::close(Descriptor);
  Descriptor = -1;
}

std::optional<std::string> LocalSocket::receive() {
  char Bytes[1 + PATH_MAX];
  ssize_t Size = recv(Descriptor, Bytes, sizeof(Bytes), 0);
  if (Size < 0)
    return std::nullopt;
  return std::string(Bytes, Size);
}
