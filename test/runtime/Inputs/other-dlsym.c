// A preloaded library that answers one look-up itself, as tracing tools do.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *dlsym(void *Handle, const char *Name) {
  void *(*Real)(void *, const char *) =
      dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return strcmp(Name, "made_up") == 0 ? (void *)abs : Real(Handle, Name);
}
