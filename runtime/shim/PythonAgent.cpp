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
#include "runtime/shim/PythonHolders.h"
#include "runtime/shim/PythonTensors.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/ThreadState.h"
#include <cstring>
#include <utility>

using namespace tensorlife;
using namespace tensorlife::shim;
using namespace tensorlife::shim::python;

constexpr char AgentSource[] =
#include "holders.py.inc"
    ;
constexpr int FileInput = 257; // Py_file_input

static Object *AgentGlobals;
static std::atomic<bool> Woken, Bound, CallIsPending;
static std::atomic<Urgency> DueSearch;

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

/// Takes a new reference, or null after an exception.
static bool succeeded(Object *Result) {
  Python.Release(Result);
  return Result != nullptr;
}

static bool startAgent() {
  static Method Methods[] = {
      {"on_collection", onCollection, TakesTuple, nullptr},
      {"on_exit", onExit, TakesTuple, nullptr},
      {"watch_method", watchMethod, TakesTuple, nullptr},
      {"record_holder", recordHolder, TakesTuple, nullptr},
      {"record_module", recordModule, TakesTuple, nullptr},
      {"record_cell", recordCell, TakesTuple, nullptr},
      {"record_collector_off", recordCollectorOff, TakesTuple, nullptr}};
  Object *Globals = Python.Build("{sOss}", "__builtins__", Python.Builtins(),
                                 "__name__", "_tensorlife_agent");
  Object *Code = Globals
                     ? Python.Compile(AgentSource, "<tensorlife>", FileInput)
                     : nullptr;
  bool Loaded = Code && succeeded(Python.Evaluate(Code, Globals, Globals));
  for (Method &Each : Methods) {
    Object *Function =
        Loaded ? Python.NewFunction(&Each, nullptr, nullptr) : nullptr;
    Loaded = Function && Python.Store(Python.Lookup(Globals, "shim"), Each.Name,
                                      Function) == 0;
    Python.Release(Function);
  }
  bool Started =
      Loaded &&
      succeeded(Python.Call(Python.Lookup(Globals, "install"), nullptr));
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

static bool searchForHolders(Urgency Reason) {
  if (Reason == Urgency::None)
    return true;
  if (Session Open{Session::ExistingTrace})
    Open->Searches.beginSearch();
  Object *Arguments = Python.Build("(i)", Reason == Urgency::Growth);
  ThisThread.SearchesHolders = true;
  bool Worked =
      Arguments &&
      succeeded(Python.Call(Python.Lookup(AgentGlobals, "search"), Arguments));
  ThisThread.SearchesHolders = false;
  Python.Release(Arguments);
  return Worked;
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
               searchForHolders(DueSearch.exchange(Urgency::None));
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
  using python::bind; // Not the socket's.
  return bind(Python.AddPendingCall, "Py_AddPendingCall") &&
         bind(Python.Compile, "Py_CompileString") &&
         bind(Python.Evaluate, "PyEval_EvalCode") &&
         bind(Python.Builtins, "PyEval_GetBuiltins") &&
         bind(Python.Build, "Py_BuildValue") &&
         bind(Python.Parse, "_PyArg_ParseTuple_SizeT") &&
         bind(Python.NewFunction, "PyCFunction_NewEx") &&
         bind(Python.Lookup, "PyDict_GetItemString") &&
         bind(Python.Store, "PyDict_SetItemString") &&
         bind(Python.ListItem, "PyList_GetItem") &&
         bind(Python.ListSize, "PyList_Size") &&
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

void python::wakeAgent(Urgency Search) {
  if (!Woken && !Woken.exchange(true))
    Bound = bindInterface();
  else if (Search == Urgency::None)
    return;
  DueSearch = std::max(DueSearch.load(), Search);
  if (Bound && !CallIsPending.exchange(true) &&
      Python.AddPendingCall(runAgent, nullptr) != 0)
    CallIsPending = false;
}
