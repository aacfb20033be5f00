//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Imports, and the variables of modules.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tensorlife::python {

Value Lowering::library(const Twine &Dotted) {
  const std::string Name = Dotted.str();
  if (StringRef(Name).starts_with("torch.nn.utils.parametrize"))
    W.set(W.AltersModules);
  W.HasLooseModules |= isOneOf(StringRef(Name).split('.').first,
                               "importlib imp runpy pkgutil __main__") ||
                       isOneOf(Name, "builtins.__import__ sys.modules");
  W.function(W.Names.Modules[Def.File.index()]).IsReflected |=
      runsCodeInStrings(Name);
  return constantNamed(Name).value_or(Atom(Kind::Library, W.wordFor(Name)));
}

StringRef Lowering::libraryName(const Value &V) const {
  const Atom *Named = V.T.sole(Kind::Library);
  return Named ? W.word(*Named) : "";
}

DefinitionId runModule(World &W, StringRef Stem) {
  const FileId File = W.Paths.fileOf(Stem);
  if (!File)
    return {};
  if (W.function(W.Names.Modules[File.index()]).Specialisations.empty())
    W.specialise(W.Names.Modules[File.index()], {});
  return W.Names.Modules[File.index()];
}

/// The module that \p Name comes from, by way of `from ... import *`.
static DefinitionId findByWildcard(World &W, DefinitionId Module,
                                   StringRef Name,
                                   SmallDenseSet<DefinitionId> &Seen) {
  if (!Module || !Seen.insert(Module).second)
    return {};
  if (W.Names.Definitions[Module].Bound.count(Name))
    return Module;
  Wildcards &Imported = W.wildcards(Module);
  W.watch(Imported);
  for (size_t Index = Imported.Modules.size(); Index--;)
    if (const DefinitionId Found =
            findByWildcard(W, Imported.Modules[Index], Name, Seen))
      return Found;
  return {};
}

/// With no \p Module, the name is one that this file does not bind.
Value Lowering::loadGlobal(DefinitionId Module, StringRef Name) {
  const DefinitionId Own = W.Names.Modules[Def.File.index()];
  if (!Module) {
    SmallDenseSet<DefinitionId> Seen{Own};
    W.watch(W.wildcards(Own));
    for (const DefinitionId Imported : W.wildcards(Own).Modules)
      if (const DefinitionId Found = findByWildcard(W, Imported, Name, Seen))
        Module = Found;
    if (!Module)
      return library("builtins." + Name);
  }
  SharedVariable &Shared = W.variable(Module, Name);
  const Type T = W.read(Shared.Value).opened();
  if (!T.isTracked())
    return T;
  if (Module != Own)
    W.set(Shared.IsImported);
  return loadFromHome(
      T, globalCell(Shared.Cell, Module, Name),
      [&] { return globalCell(Shared.Storage, Module, Name); }, Name, Module);
}

Value Lowering::loadFromPackage(Atom Package, StringRef Name) {
  W.HasLooseModules |= Name == "__dict__";
  SmallDenseSet<DefinitionId> Seen;
  const DefinitionId Module =
      findByWildcard(W, runModule(W, W.word(Package)), Name, Seen);
  const StringRef Inner = W.Paths.findInside(W.word(Package), Name);
  // A package binds its own submodule by importing it.
  if (Module &&
      (Inner.empty() ||
       (Module != Self.Of && !W.variable(Module, Name).Value.Held.empty())))
    return loadGlobal(Module, Name);
  return Inner.empty() ? Value(Kind::Unknown)
                       : Atom(Kind::Package, W.wordFor(Inner));
}

Value Lowering::importModule(const Node &Name) {
  const StringRef Written = text(Name);
  const unsigned Dots =
      Written.take_while([](char C) { return C == '.' || C == ' '; })
          .count('.');
  SmallVector<StringRef> Parts;
  for (const Node &Part : Name.subtree())
    if (Part.is(Syntax::Name))
      Parts.push_back(text(Part));
  if (!Dots && Parts.empty())
    return Kind::Unknown;

  StringRef Stem =
      Dots ? W.Paths.findAbove(Def.File, Dots)
           : W.Paths.findTop(Def.File, Parts[0], isKnownLibrary(Parts[0]));
  if (Stem.empty())
    return library(llvm::join(Parts, "."));
  for (const StringRef Part : drop_begin(Parts, !Dots))
    if (Stem = W.Paths.findInside(Stem, Part); Stem.empty())
      return Dots ? Value(Kind::Unknown) : library(llvm::join(Parts, "."));
  // The first import runs the module's top level.
  runHiddenCode();
  return Atom(Kind::Package, W.wordFor(Stem));
}

void Lowering::lowerImport(const Node &N) {
  const Value From =
      N.is(Syntax::ImportFrom) ? importModule(N[Role::Module]) : Value();
  if (const Atom *Package =
          N.child(Syntax::Wildcard) ? From.T.sole(Kind::Package) : nullptr) {
    const DefinitionId Module = runModule(W, W.word(*Package));
    if (Wildcards &Own = W.wildcards(Self.Of);
        Module && !is_contained(Own.Modules, Module)) {
      Own.Modules.push_back(Module);
      W.notify(Own);
    }
    // It may take over the names that are bound so far.
    for (const auto &[Number, L] : enumerate(Locals))
      if (SmallDenseSet<DefinitionId> Seen{Self.Of};
          const DefinitionId Source =
              binding(Number).T.empty()
                  ? DefinitionId()
                  : findByWildcard(W, Module, L.Name, Seen))
        store(L.Name, anyOf({load(L.Name), loadGlobal(Source, L.Name)}));
  }
  for (const Node &Item : N.children()) {
    if (Item.As != Role::Name || !Item.first())
      continue;
    const Node &First = *Item.first();
    store(text(Item.is(Syntax::AliasedImport) ? Item[Role::Alias] : First),
          N.is(Syntax::Import) ? importModule(First)
                               : attribute(From, text(First), Item));
  }
}

} // namespace tensorlife::python
