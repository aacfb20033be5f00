//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for dlsym, to catch the CUDA runtime's one look-up in the driver.
///
/// The answer for RTLD_NEXT and RTLD_DEFAULT depends on dlsym's return address,
/// so the real one has to be reached by a tail call. Sanitizers call dlsym
/// before they are ready. So this file is always optimised and never
/// instrumented, and it calls nothing that they intercept.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/CudaDriverHooks.h"
#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"
#include <dlfcn.h>

using namespace tensorlife::shim;

using Lookup = void *(void *, const char *);

static bool isProcAddress(const char *Name) {
  for (const char *Wanted = "cuGetProcAddress"; *Wanted; ++Wanted, ++Name)
    if (*Name != *Wanted)
      return false;
  return !Name[0] ||
         (Name[0] == '_' && Name[1] == 'v' && Name[2] == '2' && !Name[3]);
}

[[gnu::noinline]] static void *findProcAddress(Lookup *Real, void *Handle,
                                               const char *Name) {
  void *Found = Real(Handle, Name);
  return Found && isSwitchedOn() ? hookProcAddress(Found) : Found;
}

/// dlvsym finds another preloaded library's dlsym only if that has glibc's
/// version. Otherwise it finds glibc's own, which knows the next one.
static Lookup *findNextDlsym() {
  void *Found = dlvsym(RTLD_NEXT, "dlsym", TENSORLIFE_FIRST_GLIBC);
  void *OfGlibc = dlvsym(RTLD_NEXT, "dladdr", TENSORLIFE_FIRST_GLIBC);
  Dl_info Its, Glibcs;
  if (dladdr(Found, &Its) && dladdr(OfGlibc, &Glibcs) &&
      Its.dli_fbase == Glibcs.dli_fbase)
    Found = reinterpret_cast<Lookup *>(Found)(RTLD_NEXT, "dlsym");
  // No tail call: RTLD_NEXT has to mean the library behind this one.
  __asm__ volatile("" : "+r"(Found));
  return reinterpret_cast<Lookup *>(Found);
}

TENSORLIFE_HOOK void *hookedDlsym(void *Handle,
                                  const char *Name) __asm__("dlsym");

void *hookedDlsym(void *Handle, const char *Name) {
  static Lookup *Cached;
  Lookup *Real = __atomic_load_n(&Cached, __ATOMIC_RELAXED);
  if (!Real) {
    Real = findNextDlsym();
    __atomic_store_n(&Cached, Real, __ATOMIC_RELAXED);
  }
  if (Handle != RTLD_NEXT && Handle != RTLD_DEFAULT && isProcAddress(Name))
    return findProcAddress(Real, Handle, Name);
  return Real(Handle, Name);
}
