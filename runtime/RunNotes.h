//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The datagrams in which a process tells 'tensorlife run' what no trace can.
///
/// They go to a socket in Linux's abstract namespace, which needs no room on a
/// disk, is open to a process that has changed its user, and leaves no file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_RUNNOTES_H
#define TENSORLIFE_RUNTIME_RUNNOTES_H

#include <cstdint>
#include <string_view>
#include <sys/socket.h>
#include <sys/un.h>

namespace tensorlife {

/// The first byte of a note. A path follows.
enum class RunNote : char {
  /// The process has made this trace, or has tried to.
  Trace = 'T',
  /// It is about to start this program, which cannot load the shim.
  Unobserved = 'U',
};

/// The address that the letters \p Purpose and a number stand for.
inline sockaddr_un localAddress(std::string_view Purpose, uint64_t Number) {
  sockaddr_un Address = {AF_UNIX, {}};
  char *Next = Address.sun_path + 1;
  for (char Letter : Purpose)
    *Next++ = Letter;
  for (; Number; Number >>= 4)
    *Next++ = "0123456789abcdef"[Number & 15];
  return Address;
}

inline sockaddr_un addressOfRun(uint32_t Run) {
  return localAddress("tensorlife-run-", Run);
}

} // namespace tensorlife

#endif // TENSORLIFE_RUNTIME_RUNNOTES_H
