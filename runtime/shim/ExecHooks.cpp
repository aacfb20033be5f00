//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for each function that starts a program. glibc's own do not call
/// each other through the loader, so every one needs a hook.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/ChildEnvironment.h"
#include "runtime/shim/Hook.h"
#include "runtime/shim/Loader.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/TextWriter.h"
#include <alloca.h>
#include <cstdarg>
#include <cstdio>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>

using namespace tensorlife::shim;

using Words = char *const *;
using Exec = int(const char *, Words);
using ExecWith = int(const char *, Words, Words);
using Spawn = int(pid_t *, const char *, const posix_spawn_file_actions_t *,
                  const posix_spawnattr_t *, Words, Words);
using ExecList = int(const char *, const char *, ...);

TENSORLIFE_HOOK Exec hookedExecv __asm__("execv");
TENSORLIFE_HOOK Exec hookedExecvp __asm__("execvp");
TENSORLIFE_HOOK ExecWith hookedExecve __asm__("execve");
TENSORLIFE_HOOK ExecWith hookedExecvpe __asm__("execvpe");
TENSORLIFE_HOOK ExecList hookedExecl __asm__("execl");
TENSORLIFE_HOOK ExecList hookedExeclp __asm__("execlp");
TENSORLIFE_HOOK ExecList hookedExecle __asm__("execle");
TENSORLIFE_HOOK int hookedFexecve(int, Words, Words) __asm__("fexecve");
TENSORLIFE_HOOK int hookedExecveat(int, const char *, Words, Words,
                                   int) __asm__("execveat");
TENSORLIFE_HOOK Spawn hookedSpawn __asm__("posix_spawn");
TENSORLIFE_HOOK Spawn hookedSpawnp __asm__("posix_spawnp");
TENSORLIFE_HOOK int hookedSystem(const char *) __asm__("system");
TENSORLIFE_HOOK FILE *hookedPopen(const char *, const char *) __asm__("popen");

namespace {
struct HiddenFunctions {
  Exec *Execv, *Execvp;
  ExecWith *Execve, *Execvpe;
  decltype(hookedFexecve) *Fexecve;
  Spawn *PosixSpawn, *PosixSpawnp;
  decltype(hookedSystem) *System;
  decltype(hookedPopen) *Popen;
};
} // namespace

static HiddenFunctions Real;
static std::atomic<bool> IsReady;

/// A child of vfork must not enter the loader, so this runs at the start. The
/// hooks call it too, for the constructors of other libraries.
[[gnu::constructor]] static void prepare() {
  if (IsReady)
    return;
  isSwitchedOn();
  prepareForChildren();
  Real = {hidden<Exec>("execv"),
          hidden<Exec>("execvp"),
          hidden<ExecWith>("execve"),
          hidden<ExecWith>("execvpe"),
          hidden<decltype(hookedFexecve)>("fexecve"),
          hidden<Spawn>("posix_spawn"),
          hidden<Spawn>("posix_spawnp"),
          hidden<decltype(hookedSystem)>("system"),
          hidden<decltype(hookedPopen)>("popen")};
  IsReady = true;
}

static ChildEnvironment forPath(const char *Path, Words Given) {
  prepare();
  return {Given, Path, ChildEnvironment::AsGiven};
}

static ChildEnvironment forName(const char *Name, Words Given) {
  prepare();
  return {Given, Name, ChildEnvironment::InSearchPath};
}

int hookedExecv(const char *Path, Words Arguments) {
  ChildEnvironment Child = forPath(Path, environ);
  return Child.isChanged() ? Real.Execve(Path, Arguments, Child.variables())
                           : Real.Execv(Path, Arguments);
}

int hookedExecvp(const char *Name, Words Arguments) {
  ChildEnvironment Child = forName(Name, environ);
  return Child.isChanged() ? Real.Execvpe(Name, Arguments, Child.variables())
                           : Real.Execvp(Name, Arguments);
}

int hookedExecve(const char *Path, Words Arguments, Words Given) {
  ChildEnvironment Child = forPath(Path, Given);
  return Real.Execve(Path, Arguments, Child.variables());
}

int hookedExecvpe(const char *Name, Words Arguments, Words Given) {
  ChildEnvironment Child = forName(Name, Given);
  return Real.Execvpe(Name, Arguments, Child.variables());
}

/// Calls \p Start with the list of arguments as an array. \p Rest then stands
/// behind the list's null.
template <typename Starter>
static int withList(const char *First, va_list &Rest, Starter Start) {
  va_list Counting;
  va_copy(Counting, Rest);
  size_t Count = 0;
  for (const char *Word = First; Word; Word = va_arg(Counting, const char *))
    ++Count;
  va_end(Counting);
  auto **Arguments = static_cast<char **>(alloca((Count + 1) * sizeof(char *)));
  Arguments[0] = const_cast<char *>(First);
  for (size_t I = 1; I <= Count; ++I)
    Arguments[I] = va_arg(Rest, char *);
  return Start(Arguments);
}

#define LIST_HOOK(Name, ...)                                                   \
  int Name(const char *Program, const char *First, ...) {                      \
    va_list Rest;                                                              \
    va_start(Rest, First);                                                     \
    int Result =                                                               \
        withList(First, Rest, [&](Words Arguments) { return __VA_ARGS__; });   \
    va_end(Rest);                                                              \
    return Result;                                                             \
  }

LIST_HOOK(hookedExecl, hookedExecv(Program, Arguments))
LIST_HOOK(hookedExeclp, hookedExecvp(Program, Arguments))
LIST_HOOK(hookedExecle, hookedExecve(Program, Arguments, va_arg(Rest, Words)))

/// \p Path is relative to \p File, and may be empty.
static ChildEnvironment forDescriptor(int File, const char *Path, Words Given) {
  if (File == AT_FDCWD || *Path == '/')
    return forPath(Path, Given);
  char Whole[512];
  TextWriter(Whole, sizeof(Whole))
      << "/proc/self/fd/" << uint64_t(File) << (*Path ? "/" : "") << Path;
  return forPath(Whole, Given);
}

int hookedFexecve(int File, Words Arguments, Words Given) {
  ChildEnvironment Child = forDescriptor(File, "", Given);
  return Real.Fexecve(File, Arguments, Child.variables());
}

/// glibc has had this function only since 2.34.
int hookedExecveat(int File, const char *Path, Words Arguments, Words Given,
                   int Flags) {
  ChildEnvironment Child = forDescriptor(File, Path, Given);
  return syscall(SYS_execveat, File, Path, Arguments, Child.variables(), Flags);
}

int hookedSpawn(pid_t *Pid, const char *Path,
                const posix_spawn_file_actions_t *Actions,
                const posix_spawnattr_t *Attributes, Words Arguments,
                Words Given) {
  ChildEnvironment Child = forPath(Path, Given);
  return Real.PosixSpawn(Pid, Path, Actions, Attributes, Arguments,
                         Child.variables());
}

int hookedSpawnp(pid_t *Pid, const char *Name,
                 const posix_spawn_file_actions_t *Actions,
                 const posix_spawnattr_t *Attributes, Words Arguments,
                 Words Given) {
  ChildEnvironment Child = forName(Name, Given);
  return Real.PosixSpawnp(Pid, Name, Actions, Attributes, Arguments,
                          Child.variables());
}

int hookedSystem(const char *Command) {
  ChildEnvironment Child = forPath("/bin/sh", environ);
  return Real.System(Child.wrap(Command));
}

FILE *hookedPopen(const char *Command, const char *Mode) {
  ChildEnvironment Child = forPath("/bin/sh", environ);
  return Real.Popen(Child.wrap(Command), Mode);
}
