//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Something that a missing header declares, as its uses show it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_STANDINS_ENTITY_H
#define TENSORLIFE_FRONTEND_CXX_STANDINS_ENTITY_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"
#include <map>
#include <string>

namespace tensorlife {

struct Entity {
  using Members = std::map<std::string, Entity>;

  Members Children;
  /// A 't' for each type among its template arguments, and a 'v' for a value.
  std::string TemplateKinds;
  bool IsType = false;
  bool IsBase = false;
  bool IsNamespace = false;
  bool IsCalled = false;
  bool IsField = false;
  bool TakesArguments = false;

  /// Writes a declaration that allows all of its uses.
  void declare(llvm::raw_ostream &OS, llvm::StringRef Name,
               bool InClass = false) const;
};

/// Writes the class that all stand-ins are made of. It converts from and to
/// anything, and has every operator and the given members.
void declareAny(llvm::raw_ostream &OS, const Entity::Members &Members);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_STANDINS_ENTITY_H
