//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a call of pybind11 or nanobind offers to Python.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_SURVEY_BINDINGS_H
#define TENSORLIFE_FRONTEND_CXX_SURVEY_BINDINGS_H

#include "matchers/Types.h"

namespace tensorlife {

struct Binding {
  const clang::FunctionDecl *Function = nullptr;
  bool IsGuarded = false; ///< A call_guard holds a grad-mode guard for it.
};

/// Has no function unless \p Call is a `def()`.
Binding bindingOf(const clang::CallExpr *Call, TypeClassifier &Types);

/// Whether a virtual method calls \p Callee to look for its overrider in
/// Python.
bool findsPythonOverride(const clang::FunctionDecl *Callee);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SURVEY_BINDINGS_H
