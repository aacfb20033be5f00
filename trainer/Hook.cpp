//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Embeds CPython.
///
//===----------------------------------------------------------------------===//

#include <Python.h> // It has to come first.

#include "Files.h"
#include "Hook.h"
#include <stdexcept>

namespace trainer {

using Object = std::unique_ptr<PyObject, void (*)(PyObject *)>;

/// Takes over the result of a call. If that raised, shows why and throws.
static Object own(PyObject *Result) {
  if (Result)
    return {Result, Py_DecRef};
  // PyErr_Print() would end the process on a SystemExit.
  PyObject *Type, *Value, *Traceback;
  PyErr_Fetch(&Type, &Value, &Traceback);
  PyErr_NormalizeException(&Type, &Value, &Traceback);
  PyErr_Display(Type, Value, Traceback);
  for (PyObject *Part : {Type, Value, Traceback})
    Py_DecRef(Part);
  throw std::runtime_error("the hook raised an exception");
}

struct Hook::Interpreter {
  struct Lifetime {
    Lifetime() { Py_InitializeEx(/*initsigs=*/0); }
    ~Lifetime() { Py_FinalizeEx(); }
  } Running; // First, so that it outlives the objects.
  Object Gc = own(PyImport_ImportModule("gc"));
  Object OnStep = {nullptr, Py_DecRef};
  int64_t GcEvery = -1;
  bool WasEnabled = false, Froze = false;

  Object callGc(const char *Function) const {
    return own(PyObject_CallMethod(Gc.get(), Function, nullptr));
  }
};

Hook::Hook(const std::string &Path, int64_t GcEvery) {
  if (Path.empty())
    return;
  const std::string Source = readFile(Path);
  if (Source.find('\0') != std::string::npos)
    throw std::runtime_error("'" + Path + "' is not Python; save it as UTF-8");
  Python = std::make_unique<Interpreter>();
  Python->GcEvery = GcEvery;
  PyObject *Globals = PyModule_GetDict(PyImport_AddModule("__main__"));
  const Object Code =
      own(Py_CompileString(Source.c_str(), Path.c_str(), Py_file_input));
  own(PyEval_EvalCode(Code.get(), Globals, Globals));
  PyObject *OnStep = PyDict_GetItemString(Globals, "on_step");
  if (!OnStep)
    throw std::runtime_error("'" + Path + "' defines no on_step(step, loss)");
  Python->OnStep = own(Py_NewRef(OnStep));
}

Hook::~Hook() = default;

void Hook::pauseCollector() {
  if (Python && Python->GcEvery >= 0) {
    // What the hook has loaded stays, so collections need not visit it.
    Python->Froze = PyObject_Not(Python->callGc("get_freeze_count").get());
    if (Python->Froze)
      Python->callGc("freeze");
    Python->WasEnabled = PyGC_Disable();
  }
}

void Hook::restoreCollector() {
  if (Python && Python->GcEvery >= 0) {
    if (Python->WasEnabled)
      PyGC_Enable();
    // A destructor calls this, so it must not throw.
    if (Python->Froze)
      Py_DecRef(PyObject_CallMethod(Python->Gc.get(), "unfreeze", nullptr));
  }
}

bool Hook::afterStep(int64_t Step, double Loss) {
  if (!Python)
    return true;
  const Object Answer = own(PyObject_CallFunction(
      Python->OnStep.get(), "Ld", static_cast<long long>(Step), Loss));
  if (Python->GcEvery > 0 && Step % Python->GcEvery == 0)
    Python->callGc("collect");
  return Answer.get() != Py_False;
}

} // namespace trainer
