//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Binds the functions that moved into libc in glibc 2.32 and 2.34 to their
/// first versions, so that the shim loads on glibc 2.17 wherever it was built.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_OLDGLIBC_H
#define TENSORLIFE_RUNTIME_SHIM_OLDGLIBC_H

#if defined(__x86_64__)
#define TENSORLIFE_FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define TENSORLIFE_FIRST_GLIBC "GLIBC_2.17"
#else
#error "The shim needs x86-64 or AArch64."
#endif

#define TENSORLIFE_USE_FIRST_VERSION(Name)                                     \
  __asm__(".symver " #Name "," #Name "@" TENSORLIFE_FIRST_GLIBC)

/// Marks a function that takes the place of the program's own.
#define TENSORLIFE_HOOK extern "C" __attribute__((visibility("default")))

#endif // TENSORLIFE_RUNTIME_SHIM_OLDGLIBC_H
