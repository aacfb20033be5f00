//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Inheritance.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Library.h"
#include "frontend/python/types/World.h"

using namespace llvm;

namespace tensorlife::python {

void World::addBase(ClassDefinitionId Class, Atom Base) {
  ClassInfo &Info = classInfo(Class);
  if (Base.K == Kind::Library) {
    if (is_contained(Info.LibraryBases, word(Base)) || isEmptyBase(word(Base)))
      return;
    Info.LibraryBases.push_back(word(Base));
  } else if (Base.K == Kind::Class) {
    const auto Id = Base.id<ClassDefinition>();
    if (is_contained(Info.Bases, Id) || is_contained(lineageOf(Id), Class))
      return;
    Info.Bases.push_back(Id);
    classInfo(Id).Subclasses.push_back(Class);
  } else if (std::exchange(Info.HasUnknownBase, true)) {
    return;
  }
  notify(Info);
}

SmallVector<ClassDefinitionId> World::lineageOf(ClassDefinitionId Class) {
  watch(classInfo(Class));
  SmallVector<ClassDefinitionId> Lineage{Class};
  // A base that several share comes after the last of them.
  for (const ClassDefinitionId Base : classInfo(Class).Bases)
    for (const ClassDefinitionId Next : lineageOf(Base)) {
      erase(Lineage, Next);
      Lineage.push_back(Next);
    }
  return Lineage;
}

SmallVector<ClassDefinitionId> World::subclassesOf(ClassDefinitionId Class) {
  SetVector<ClassDefinitionId> Found;
  Found.set_union(classInfo(Class).Subclasses);
  for (size_t Done = 0; Done != Found.size(); ++Done)
    Found.set_union(classInfo(Found[Done]).Subclasses);
  return to_vector(Found);
}

DefinitionId World::findMethod(ClassDefinitionId Class, StringRef Name,
                               ClassDefinitionId After) {
  for (const ClassDefinitionId Next : lineageOf(Class)) {
    if (const DefinitionId Method =
            After ? DefinitionId() : Names.Classes[Next].Methods.lookup(Name))
      return Method;
    if (Next == After)
      After = {};
  }
  return {};
}

bool World::hasLibraryBase(ClassDefinitionId Class,
                           function_ref<bool(StringRef)> Matches) {
  return any_of(lineageOf(Class), [&](ClassDefinitionId Next) {
    return any_of(classInfo(Next).LibraryBases, Matches);
  });
}

bool World::initialises(ClassDefinitionId Class, StringRef Name) {
  return any_of(lineageOf(Class), [&](ClassDefinitionId Next) {
    return Names.Classes[Next].Initialised.contains(Name) ||
           is_contained(Names.Classes[Next].Buffers, Name);
  });
}

bool World::isModule(ClassDefinitionId Class) {
  // With a base out of sight, the class shows it by following the protocol.
  return hasLibraryBase(Class, isModuleBase) ||
         (findMethod(Class, "forward") && !findMethod(Class, "backward") &&
          !findMethod(Class, "__call__") &&
          !hasLibraryBase(Class, isOtherFramework) &&
          any_of(lineageOf(Class), [&](ClassDefinitionId Next) {
            return classInfo(Next).HasUnknownBase ||
                   !classInfo(Next).LibraryBases.empty();
          }));
}

bool World::anyModuleDefines(StringRef Method) {
  const auto [Entry, IsNew] = ClassesByMethod.try_emplace(Method);
  if (IsNew)
    copy_if(Names.Classes.ids(), std::back_inserter(Entry->second),
            [&](ClassDefinitionId Id) {
              return Names.Classes[Id].Methods.count(Method);
            });
  return any_of(Entry->second,
                [&](ClassDefinitionId Id) { return isModule(Id); });
}

bool World::takesReceiver(DefinitionId Id) {
  const Definition &D = Names.Definitions[Id];
  return D.Owner && !D.Parameters.empty() &&
         D.Parameters[0].Kind == Parameter::Plain &&
         is_contained({FunctionInfo::Ordinary, FunctionInfo::Property},
                      function(Id).Binding);
}

ClassDefinitionId World::receiverOf(const Specialisation &S) {
  if (takesReceiver(S.Of))
    for (const Atom A : S.Parameters[0])
      if (A.K == Kind::Instance)
        return A.id<ClassDefinition>();
  return {};
}

} // namespace tensorlife::python
