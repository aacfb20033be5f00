//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells from its uses whether an unknown name is a type, a value or a scope.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_STANDINS_USES_H
#define TENSORLIFE_FRONTEND_CXX_STANDINS_USES_H

#include "frontend/cxx/standins/Entity.h"
#include "frontend/cxx/standins/Words.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace tensorlife {

class Uses {
public:
  /// \p Types are the names that Clang has met where only a type can stand.
  Uses(const Words &Text, const llvm::StringSet<> &Types);

  /// Whether the user's code declares a class, a namespace or an alias \p Name.
  bool declaresScope(llvm::StringRef Name) const {
    return OwnScopes.contains(Name);
  }
  /// Whether it declares a function or a variable, outside of any other.
  bool declaresValue(llvm::StringRef Name) const {
    return OwnValues.contains(Name);
  }

  /// \p Namespace is empty for a name that was not qualified.
  void addUnknown(llvm::StringRef Name, llvm::StringRef Namespace);

  /// Writes declarations for the unknown names, and for what is sought in them.
  void declare(llvm::raw_ostream &OS);

  /// After \c declare: the unknown name behind each alias, and behind itself.
  const llvm::StringMap<std::string> &roots() const { return Roots; }

private:
  void noteDeclaration(size_t Index);
  void noteMember(size_t Index);
  void follow(size_t First, Entity &Root);
  bool isType(size_t First, size_t End) const;
  void noteAlias(size_t First, size_t End, Entity &Target);

  const Words &Text;
  const llvm::StringSet<> &Types;
  llvm::StringSet<> OwnScopes, OwnValues;
  /// By namespace.
  std::map<std::string, Entity::Members> Unknowns;
  llvm::StringMap<Entity *> Qualified, Unqualified;
  /// The namespaces that a using-directive names.
  llvm::SetVector<Entity *> Opened;
  Entity::Members MembersOfAny;
  llvm::StringMap<std::string> Roots;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_STANDINS_USES_H
