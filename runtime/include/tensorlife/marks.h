//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells 'tensorlife run' about a program's steps, scopes and intended keeps.
///
/// This header is C99 and C++. There is no library to link, apart from -ldl
/// before glibc 2.34, and each call does nothing when the shim is absent.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MARKS_H
#define TENSORLIFE_MARKS_H

#include <dlfcn.h>
#include <stddef.h>

// NOLINTBEGIN(readability-identifier-naming, modernize-use-nullptr)

/// What the functions below pass to the shim. A shim ignores numbers that it
/// does not know, and no number ever changes its meaning.
enum tensorlife_mark_kind {
  TENSORLIFE_MARK_STEP = 1,
  TENSORLIFE_MARK_SCOPE_BEGIN = 2,
  TENSORLIFE_MARK_SCOPE_END = 3,
  TENSORLIFE_MARK_KEEP = 4,
  TENSORLIFE_MARK_KEEP_BEGIN = 5,
  TENSORLIFE_MARK_KEEP_END = 6,
  // The shim ignores these three, since it sees operators by itself.
  TENSORLIFE_MARK_OPERATOR_BEGIN = 7,
  TENSORLIFE_MARK_OPERATOR_END = 8,
  TENSORLIFE_MARK_READ = 9
};

typedef void (*tensorlife_mark_function)(int kind, const void *argument);

/// The shim's entry point, or null. It is looked up by name because a linker
/// may bind a weak reference to null for good.
static inline tensorlife_mark_function tensorlife_find_shim(void) {
  static void *found; // NOLINT(bugprone-dynamic-static-initializers)
  void *entry = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (!entry) {
    entry = dlsym(NULL, "tensorlife_mark_v1");
    if (!entry)
      entry = (void *)&found;
    __atomic_store_n(&found, entry, __ATOMIC_RELAXED);
  }
  return entry == (void *)&found ? NULL
                                 : __extension__(tensorlife_mark_function)
                                       entry;
}

static inline void tensorlife_mark(enum tensorlife_mark_kind kind,
                                   const void *argument) {
  tensorlife_mark_function shim = tensorlife_find_shim();
  if (shim)
    shim((int)kind, argument);
}

/// Ends one step. In a process that calls this, no other steps count.
static inline void tensorlife_step(void) {
  tensorlife_mark(TENSORLIFE_MARK_STEP, NULL);
}

/// Whatever this thread allocates from here to tensorlife_scope_end() has to be
/// freed by then. Scopes nest, and \p name has to live until the scope ends.
static inline void tensorlife_scope_begin(const char *name) {
  tensorlife_mark(TENSORLIFE_MARK_SCOPE_BEGIN, name);
}

static inline void tensorlife_scope_end(void) {
  tensorlife_mark(TENSORLIFE_MARK_SCOPE_END, NULL);
}

/// The block that \p address points into is meant to stay.
static inline void tensorlife_keep(const void *address) {
  tensorlife_mark(TENSORLIFE_MARK_KEEP, address);
}

/// Whatever this thread allocates from here to tensorlife_keep_end() is meant
/// to stay.
static inline void tensorlife_keep_begin(void) {
  tensorlife_mark(TENSORLIFE_MARK_KEEP_BEGIN, NULL);
}

static inline void tensorlife_keep_end(void) {
  tensorlife_mark(TENSORLIFE_MARK_KEEP_END, NULL);
}

// NOLINTEND(readability-identifier-naming, modernize-use-nullptr)

#endif // TENSORLIFE_MARKS_H
