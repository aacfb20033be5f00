//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reaches files without glibc's wrappers, which may cancel the thread or be
/// missing from an old glibc.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_SYSTEMCALLS_H
#define TENSORLIFE_RUNTIME_SHIM_SYSTEMCALLS_H

#include <fcntl.h>
#include <optional>
#include <string_view>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tensorlife::shim {

inline std::optional<struct stat> lookUpFile(const char *Path) {
  struct stat Status;
  if (syscall(SYS_newfstatat, AT_FDCWD, Path, &Status, 0) != 0)
    return std::nullopt;
  return Status;
}

/// One that could not be opened reads as empty.
class OpenFile {
public:
  explicit OpenFile(int Descriptor) : Descriptor(Descriptor) {}
  explicit OpenFile(const char *Path, int Mode = O_RDONLY)
      : Descriptor(syscall(SYS_openat, AT_FDCWD, Path, Mode | O_CLOEXEC)) {}
  OpenFile(const OpenFile &) = delete;
  ~OpenFile() {
    if (Descriptor >= 0)
      syscall(SYS_close, Descriptor);
  }

  int descriptor() const { return Descriptor; }

  std::string_view read(off_t Offset, void *Buffer, size_t Capacity) const {
    long Size = syscall(SYS_pread64, Descriptor, Buffer, Capacity, Offset);
    return {static_cast<char *>(Buffer), Size > 0 ? size_t(Size) : 0};
  }

private:
  int Descriptor;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_SYSTEMCALLS_H
