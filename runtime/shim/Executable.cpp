//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads a program's file as the kernel and the loader would.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Executable.h"
#include "runtime/shim/SystemCalls.h"
#include "runtime/shim/TextWriter.h"
#include <cstdlib>
#include <cstring>
#include <link.h>
#include <sys/xattr.h>

using namespace tensorlife::shim;

/// The linker's name for the shim's own header.
extern "C" const ElfW(Ehdr) OwnHeader __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));

static std::optional<struct stat> lookUpProgram(const char *Path) {
  std::optional<struct stat> Status = lookUpFile(Path);
  return Status && S_ISREG(Status->st_mode) && access(Path, X_OK) == 0
             ? Status
             : std::nullopt;
}

void tensorlife::shim::searchPath(const char *Name, char *Path,
                                  size_t Capacity) {
  const char *Rest = getenv("PATH");
  if (!Rest)
    Rest = "/bin:/usr/bin";
  for (bool More = !strchr(Name, '/'); More; More = *Rest++) {
    std::string_view Folder(Rest, strcspn(Rest, ":"));
    TextWriter(Path, Capacity)
        << (Folder.empty() ? "." : Folder) << '/' << Name;
    if (lookUpProgram(Path))
      return;
    Rest += Folder.size();
  }
  TextWriter(Path, Capacity) << Name;
}

/// Then the loader ignores LD_PRELOAD.
static bool gainsPrivileges(const char *Path, const struct stat &Status) {
  uid_t User = Status.st_mode & S_ISUID ? Status.st_uid : geteuid();
  gid_t Group = Status.st_mode & S_ISGID ? Status.st_gid : getegid();
  return User != getuid() || Group != getgid() ||
         (User && getxattr(Path, "security.capability", nullptr, 0) > 0);
}

static bool usesGlibcLoader(const char *Path, const OpenFile &File,
                            const ElfW(Ehdr) & Header) {
  char Loader[256] = {};
  for (unsigned I = 0; I < Header.e_phnum; ++I) {
    ElfW(Phdr) Segment = {};
    File.read(Header.e_phoff + I * sizeof(Segment), &Segment, sizeof(Segment));
    if (Segment.p_type == PT_INTERP)
      File.read(Segment.p_offset, Loader, sizeof(Loader) - 1);
  }
  // The loader is a program too, and has none of its own.
  return strstr(*Loader ? Loader : Path, "/ld-linux");
}

static bool inspect(const char *Path, bool MayBeScript) {
  std::optional<struct stat> Status = lookUpProgram(Path);
  if (!Status)
    return true;
  OpenFile File(Path);
  char Start[256] = {};
  File.read(0, Start, sizeof(Start) - 1);
  if (MayBeScript && Start[0] == '#' && Start[1] == '!') {
    char *Interpreter = Start + 2 + strspn(Start + 2, " \t");
    Interpreter[strcspn(Interpreter, " \t\n")] = 0;
    return inspect(Interpreter, /*MayBeScript=*/false);
  }
  if (gainsPrivileges(Path, *Status))
    return false;
  ElfW(Ehdr) Header;
  memcpy(&Header, Start, sizeof(Header));
  return memcmp(Header.e_ident, ELFMAG, SELFMAG) != 0 ||
         (Header.e_ident[EI_CLASS] == OwnHeader.e_ident[EI_CLASS] &&
          Header.e_machine == OwnHeader.e_machine &&
          usesGlibcLoader(Path, File, Header));
}

bool tensorlife::shim::canLoadShim(const char *Path) {
  return inspect(Path, /*MayBeScript=*/true);
}
