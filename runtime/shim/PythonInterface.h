//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The part of CPython's stable interface that the agent uses, found at run
/// time.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_PYTHONINTERFACE_H
#define TENSORLIFE_RUNTIME_SHIM_PYTHONINTERFACE_H

#include <cstddef>

namespace tensorlife::shim::python {

struct Object;

/// PyMethodDef.
struct Method {
  const char *Name;
  Object *(*Call)(Object *Self, Object *Arguments);
  int Flags;
  const char *Doc;
};

struct Interface {
  int (*AddPendingCall)(int (*)(void *), void *);
  Object *(*Compile)(const char *, const char *, int);
  Object *(*Evaluate)(Object *, Object *, Object *);
  Object *(*Builtins)();
  Object *(*Build)(const char *, ...);
  int (*Parse)(Object *, const char *, ...);
  Object *(*NewFunction)(Method *, Object *, Object *);
  Object *(*Lookup)(Object *, const char *);
  int (*Store)(Object *, const char *, Object *);
  Object *(*Call)(Object *, Object *);
  Object *(*CallWith)(Object *, ...);
  Object *(*Modules)();
  Object *(*Attribute)(Object *, const char *);
  void (*Release)(Object *);
  int (*ErrorMatches)(Object *);
  void (*ClearError)();
  void (*TakeError)(Object **, Object **, Object **);
  void (*RestoreError)(Object *, Object *, Object *);
  Object *(*ListItem)(Object *, ptrdiff_t);
  ptrdiff_t (*ListSize)(Object *);
  Object **RecursionError, **MemoryError;
};

/// It is bound before any of the agent runs.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as zero.
inline Interface Python;

constexpr int TakesTuple = 1; // METH_VARARGS

} // namespace tensorlife::shim::python

#endif // TENSORLIFE_RUNTIME_SHIM_PYTHONINTERFACE_H
