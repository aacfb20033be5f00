//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Times Python's cyclic collector, and runs holders.py.
///
/// It uses only CPython's stable interface, found at run time. The collector's
/// callback is written in C because Python would swallow a KeyboardInterrupt
/// that arrived inside one written in Python.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/PythonAgent.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/ThreadState.h"
#include <cstring>
#include <utility>

using namespace tensorlife;
using namespace tensorlife::shim;

namespace {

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
  Object *(*Call)(Object *, Object *);
  Object *(*CallWith)(Object *, ...);
  Object *(*Modules)();
  Object *(*Attribute)(Object *, const char *);
  void (*Release)(Object *);
  int (*ErrorMatches)(Object *);
  void (*ClearError)();
  void (*TakeError)(Object **, Object **, Object **);
  void (*RestoreError)(Object *, Object *, Object *);
  Object **RecursionError, **MemoryError;
};

} // namespace

constexpr char AgentSource[] =
#include "holders.py.inc"
    ;
constexpr int TakesTuple = 1;  // METH_VARARGS
constexpr int FileInput = 257; // Py_file_input

static Interface Python;
static Object *AgentGlobals;
static std::atomic<bool> Woken, Bound, CallIsPending, SearchIsDue;

/// Serves gc.callbacks.
static Object *onCollection(Object *, Object *Arguments) {
  const char *Phase;
  Object *Details;
  if (!Python.Parse(Arguments, "sO", &Phase, &Details))
    return nullptr;
  uint64_t Now = monotonicNanos();
  if (strcmp(Phase, "start") == 0)
    ThisThread.CollectorStart = Now;
  else if (uint64_t Start = std::exchange(ThisThread.CollectorStart, 0))
    if (Session Open{Session::ExistingTrace})
      Open->endCollection(Now - Start);
  return Python.Build("");
}

static Object *onExit(Object *, Object *) {
  python::closeAccess();
  return Python.Build("");
}

/// Takes a name, whether it holds through a graph, and an array of addresses.
static Object *recordHolder(Object *, Object *Arguments) {
  const char *Name, *Addresses;
  int ThroughGraph;
  ptrdiff_t Size;
  if (!Python.Parse(Arguments, "spy#", &Name, &ThroughGraph, &Addresses, &Size))
    return nullptr;
  if (Session Open{Session::ExistingTrace}) {
    HashMap<uint64_t> BytesBySite;
    for (ptrdiff_t At = 0; At + ptrdiff_t(sizeof(uintptr_t)) <= Size;
         At += sizeof(uintptr_t)) {
      uintptr_t Address;
      memcpy(&Address, Addresses + At, sizeof(Address));
      const Block *Held = Open->Live.find(Address);
      if (Held && Open->Growing.contains(Held->Site))
        if (uint64_t *Bytes = BytesBySite.insert(Held->Site + uint64_t(1)))
          *Bytes += Held->Bytes;
    }
    BytesBySite.forEach([&](uint64_t Key, uint64_t Bytes) {
      auto Site = static_cast<format::SiteId>(Key - 1);
      // A model's parameters are many holders with a small share each.
      if (Bytes < Open->File.site(Site).LiveBytes / 8)
        return;
      format::HolderRecord Record = {Open->Names.string(Name), Site, Bytes,
                                     uint32_t(ThroughGraph), 0};
      Open->File.appendRecord(format::RecordKind::Holder, &Record,
                              sizeof(Record));
    });
    BytesBySite.clear();
  }
  return Python.Build("");
}

/// Takes a new reference, or null after an exception.
static bool succeeded(Object *Result) {
  Python.Release(Result);
  return Result != nullptr;
}

static bool startAgent() {
  static Method Methods[] = {
      {"on_collection", onCollection, TakesTuple, nullptr},
      {"on_exit", onExit, TakesTuple, nullptr},
      {"record_holder", recordHolder, TakesTuple, nullptr}};
  auto Function = [](Method &Definition) {
    return Python.NewFunction(&Definition, nullptr, nullptr);
  };
  Object *Globals = Python.Build("{sOss}", "__builtins__", Python.Builtins(),
                                 "__name__", "_tensorlife_agent");
  Object *Code = Globals
                     ? Python.Compile(AgentSource, "<tensorlife>", FileInput)
                     : nullptr;
  bool Loaded = Code && succeeded(Python.Evaluate(Code, Globals, Globals));
  Object *Hooks = Loaded
                      ? Python.Build("(NNN)", Function(Methods[0]),
                                     Function(Methods[1]), Function(Methods[2]))
                      : nullptr;
  bool Started =
      Hooks && succeeded(Python.Call(Python.Lookup(Globals, "install"), Hooks));
  Python.Release(Hooks);
  Python.Release(Code);
  if (!Started) {
    Python.Release(Globals);
    return false;
  }
  AgentGlobals = Globals;
  if (Session Open{Session::ExistingTrace})
    Open->File.setFlag(format::WatchesCollector);
  return true;
}

static bool searchForHolders() {
  if (Session Open{Session::ExistingTrace})
    Open->Growing.beginSearch();
  return succeeded(Python.Call(Python.Lookup(AgentGlobals, "search"), nullptr));
}

/// Returns a new reference to Dynamo's set_eval_frame, or null.
static Object *findCompilerSwitch() {
  Object *Found = Python.Lookup(Python.Modules(), "torch._C"), *Owned = nullptr;
  for (const char *Name : {"_dynamo", "eval_frame", "set_eval_frame"}) {
    Found = Found ? Python.Attribute(Found, Name) : nullptr;
    Python.Release(std::exchange(Owned, Found));
  }
  Python.ClearError();
  return Found;
}

/// Inside torch.compile, the agent's own frames would be compiled.
template <typename Work> static bool withoutCompiler(Work Run) {
  Object *Switch = findCompilerSwitch(), *None = Python.Build("");
  Object *Compiler = Switch ? Python.CallWith(Switch, None, nullptr) : nullptr;
  Python.ClearError();
  bool Worked = Run();
  if (Compiler) {
    Object *Type, *Value, *Traceback;
    Python.TakeError(&Type, &Value, &Traceback);
    Python.Release(Python.CallWith(Switch, Compiler, nullptr));
    Python.RestoreError(Type, Value, Traceback);
  }
  for (Object *Owned : {Switch, None, Compiler})
    Python.Release(Owned);
  return Worked;
}

static int runAgent(void *) {
  CallIsPending = false;
  if (!python::Access())
    return 0;
  if (withoutCompiler([] {
        return (AgentGlobals || startAgent()) &&
               (!SearchIsDue.exchange(false) || searchForHolders());
      }))
    return 0;
  // Any other exception is the program's own, from a signal's handler.
  if (!Python.ErrorMatches(*Python.RecursionError) &&
      !Python.ErrorMatches(*Python.MemoryError))
    return -1;
  Python.ClearError();
  return 0;
}

static bool bindInterface() {
  using python::bind;
  return bind(Python.AddPendingCall, "Py_AddPendingCall") &&
         bind(Python.Compile, "Py_CompileString") &&
         bind(Python.Evaluate, "PyEval_EvalCode") &&
         bind(Python.Builtins, "PyEval_GetBuiltins") &&
         bind(Python.Build, "Py_BuildValue") &&
         bind(Python.Parse, "_PyArg_ParseTuple_SizeT") &&
         bind(Python.NewFunction, "PyCFunction_NewEx") &&
         bind(Python.Lookup, "PyDict_GetItemString") &&
         bind(Python.Call, "PyObject_CallObject") &&
         bind(Python.CallWith, "PyObject_CallFunctionObjArgs") &&
         bind(Python.Modules, "PyImport_GetModuleDict") &&
         bind(Python.Attribute, "PyObject_GetAttrString") &&
         bind(Python.TakeError, "PyErr_Fetch") &&
         bind(Python.RestoreError, "PyErr_Restore") &&
         bind(Python.Release, "Py_DecRef") &&
         bind(Python.ErrorMatches, "PyErr_ExceptionMatches") &&
         bind(Python.ClearError, "PyErr_Clear") &&
         bind(Python.RecursionError, "PyExc_RecursionError") &&
         bind(Python.MemoryError, "PyExc_MemoryError");
}

void python::wakeAgent(bool Search) {
  if (!Woken && !Woken.exchange(true))
    Bound = bindInterface();
  else if (!Search)
    return;
  if (Search)
    SearchIsDue = true;
  if (Bound && !CallIsPending.exchange(true) &&
      Python.AddPendingCall(runAgent, nullptr) != 0)
    CallIsPending = false;
}
