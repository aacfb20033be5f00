//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes the nearest module that could be on the search path.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/names/Imports.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tensorlife::python {

using sys::path::filename;
using sys::path::parent_path;

Imports::Imports(ArrayRef<ParsedFile> Files) : Files(Files) {
  for (const auto &[Number, File] : enumerate(Files)) {
    StringRef Stem = File.Path;
    if (Stem.consume_back("/__init__.py"))
      Packages.insert(Stem);
    else if (!Stem.consume_back(".py"))
      Stem = parent_path(Stem);
    for (StringRef Part = Stem; !Part.empty(); Part = parent_path(Part)) {
      const auto [Entry, IsNew] = Stems.try_emplace(Part);
      if (IsNew)
        ByName[filename(Part)].push_back(Entry->first());
    }
    if (StringRef(File.Path).ends_with(".py") &&
        (isPackage(Stem) || !Stems[Stem]))
      Stems[Stem] = FileId(Number);
  }
  nameRootPackage();
}

static StringRef textOf(const ParsedFile &File, const Node &N) {
  return File.Text.slice(N.Begin, N.End);
}

bool Imports::definesImported(StringRef Stem, const ParsedFile &From,
                              const Node &Import) const {
  if (!fileOf(Stem))
    return false;
  const ParsedFile &Module = Files[fileOf(Stem).index()];
  return any_of(Module.Nodes[0].children(), [&](const Node &S) {
    const Node &Defined = S.is(Syntax::Decorated) ? S[Role::Definition] : S;
    return (Defined.is(Syntax::Function) || Defined.is(Syntax::Class)) &&
           any_of(Import.children(), [&](const Node &Item) {
             return Item.As == Role::Name && Item.first() &&
                    textOf(From, *Item.first()) ==
                        textOf(Module, Defined[Role::Name]);
           });
  });
}

/// A checkout may be the package itself, in a folder of any name. Its real name
/// is one whose imports fit the package's modules and their definitions.
void Imports::nameRootPackage() {
  const auto Root = find_if(Packages.keys(), [&](StringRef Package) {
    return all_of(Files, [&](const ParsedFile &File) {
      StringRef Rest = File.Path;
      return Rest.consume_front(Package) && Rest.starts_with("/");
    });
  });
  if (Root == Packages.keys().end())
    return;

  // A few of a package's modules may be generated or compiled.
  constexpr int MisfitWeight = 3;
  StringMap<int> Scores;
  for (const ParsedFile &File : Files)
    for (const Node &N : File.Nodes) {
      if (!N.is(Syntax::ImportFrom))
        continue;
      const auto [Top, Rest] = textOf(File, N[Role::Module]).split('.');
      if (Top.empty())
        continue;
      StringRef Stem = *Root;
      for (const StringRef Part : split(Rest, '.'))
        if (!Part.empty() && !Stem.empty())
          Stem = findInside(Stem, Part);
      Scores[Top] +=
          Stem.empty() ? -MisfitWeight : definesImported(Stem, File, N);
    }
  for (const auto &[Name, Score] : Scores)
    if (Score > 0)
      RootNames[Name] = *Root;
}

StringRef Imports::findTop(FileId From, StringRef Name,
                           bool KnownLibrary) const {
  const StringRef Path = Files[From.index()].Path, Folder = parent_path(Path);
  if (!KnownLibrary && RootNames.contains(Name))
    return RootNames.at(Name);
  const auto Candidates = ByName.find(Name);
  if (Candidates == ByName.end())
    return {};
  StringRef Best;
  std::tuple<bool, bool, size_t, int> BestFit;
  for (const StringRef Stem : Candidates->second) {
    const StringRef Parent = parent_path(Stem);
    const bool IsAbove =
        Path.starts_with(Parent) && Path.substr(Parent.size()).starts_with("/");
    if (fileOf(Stem) == From && !isPackage(Stem))
      continue;
    // A library's own source means itself. Only torch's is better modelled.
    const bool IsOwn = Name != "torch" && isPackage(Stem) &&
                       !isPackage(Parent) &&
                       Path.starts_with((Stem + "/").str());
    if (KnownLibrary && !IsOwn
            ? Parent != Folder || isPackage(Parent) || !fileOf(Stem)
            : isPackage(Parent) && !IsAbove)
      continue;
    const auto Ends =
        // NOLINTNEXTLINE(llvm-use-ranges): LLVM 19 has no llvm::mismatch().
        std::mismatch(Path.begin(), Path.end(), Parent.begin(), Parent.end());
    const size_t Shared = Ends.second - Parent.begin();
    const std::tuple Fit(!isPackage(Parent) && (fileOf(Stem) || IsAbove),
                         bool(fileOf(Stem)), Shared, -int(Stem.size()));
    if ((fileOf(Stem) || IsAbove) && (Best.empty() || Fit > BestFit))
      std::tie(Best, BestFit) = std::tie(Stem, Fit);
  }
  return Best;
}

StringRef Imports::findAbove(FileId From, unsigned Dots) const {
  StringRef Stem = Files[From.index()].Path;
  while (Dots--)
    Stem = parent_path(Stem);
  return Stem;
}

StringRef Imports::findInside(StringRef Stem, StringRef Name) const {
  const auto Found = Stems.find((Stem + "/" + Name).str());
  return Found == Stems.end() ? StringRef() : Found->first();
}

} // namespace tensorlife::python
