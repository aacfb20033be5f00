//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares a parse that has shared headers with what a plain one would see.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/SharingGuard.h"
#include "frontend/cxx/parse/LibraryOptions.h"
#include "frontend/cxx/parse/MacroWatcher.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/FileSystem.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

static bool holds(ArrayRef<NameHash> Sorted, NameHash Name) {
  return llvm::binary_search(Sorted, Name);
}

namespace {

class SharingGuard : public MacroWatcher {
public:
  SharingGuard(Preprocessor &PP, LayerStack Layers, std::string &Objection);

private:
  void included(SourceLocation, StringRef, NameHash File) override;
  void used(const Token &Name, const MacroInfo &Macro, bool IsTest) override;
  void changed(const Token &Name, const MacroInfo *) override;
  void EndOfMainFile() override;

  /// Whether a plain parse would have read all of \p Layer by now.
  bool isReached(const HeaderLayer *Layer) const {
    return all_of(Layer->Roots, [&](NameHash Root) { return isVisible(Root); });
  }
  void object(const Token &Name, StringRef Why) {
    if (Objection.empty())
      Objection =
          ("the macro '" + Name.getIdentifierInfo()->getName() + "' " + Why)
              .str();
  }

  LayerStack Layers;
  std::string &Objection;
  std::vector<NameHash> Roots;
  DenseSet<NameHash> SharedFiles;
  bool IsReordered = false;
};

} // namespace

SharingGuard::SharingGuard(Preprocessor &PP, LayerStack Layers,
                           std::string &Objection)
    : MacroWatcher(PP, Layers), Layers(Layers), Objection(Objection) {
  for (const HeaderLayer *Layer : Layers) {
    append_range(Roots, Layer->Roots);
    for (const Inclusion Edge : Layer->Inclusions)
      SharedFiles.insert(Edge.Included);
  }
}

void SharingGuard::included(SourceLocation, StringRef, NameHash File) {
  const auto Root = find(Roots, File);
  if (Root != Roots.end() && !isVisible(File))
    IsReordered |= !std::all_of(Roots.begin(), Root,
                                [&](NameHash R) { return isVisible(R); });
}

void SharingGuard::used(const Token &Name, const MacroInfo &Macro,
                        bool IsTest) {
  if (!SM.isLoadedSourceLocation(Macro.getDefinitionLoc()))
    return;
  const bool IsInLibrary = SM.isInSystemHeader(Name.getLocation());
  // The standard library's parts work in any order.
  if (isReserved(Name) && (IsInLibrary || !IsTest))
    return;
  if (IsReordered && !IsInLibrary &&
      any_of(Layers, [&](const HeaderLayer *Layer) {
        return holds(Layer->Contested, hashOf(Name));
      }))
    object(Name, "depends on the order of the headers");
  if (!all_of(Layers, [&](const HeaderLayer *L) { return isReached(L); }) &&
      !isVisible(Macro))
    object(Name, "is used before its header is included");
}

void SharingGuard::changed(const Token &Name, const MacroInfo *) {
  const NameHash File = fileAt(Name.getLocation());
  // A shared file that has no include guard, such as assert.h, is read again.
  if (File == Inclusion::CommandLine || SharedFiles.contains(File))
    return;
  // The compiler's own headers work in any order, its intrinsics among them.
  if (Name.getIdentifierInfo()->getName().starts_with("_") &&
      SM.isInSystemHeader(Name.getLocation()))
    return;
  for (const HeaderLayer *Layer : Layers)
    if (!isReached(Layer) && holds(Layer->Identifiers, hashOf(Name)))
      object(Name, "is set before a header that uses the name");
}

void SharingGuard::EndOfMainFile() {
  if (Objection.empty() &&
      !all_of(Layers, [&](const HeaderLayer *L) { return isReached(L); }))
    Objection = "a header turned out not to be included";
}

void tensorlife::guardSharing(Preprocessor &PP, LayerStack Layers,
                              std::string &Objection) {
  PP.addPPCallbacks(std::make_unique<SharingGuard>(PP, Layers, Objection));
}

std::string tensorlife::objectToOptions(const OwnOptions &Own,
                                        LayerStack Layers, Inputs &Probed) {
  StringMap<bool> Existence;
  auto Exists = [&](const Twine &Path) {
    const auto [Known, IsNew] = Existence.try_emplace(Path.str());
    if (IsNew) {
      Known->second = sys::fs::exists(Path);
      Probed.push_back(
          {Path.str(), Known->second ? Input::Present : Input::Absent, {}});
    }
    return Known->second;
  };

  for (const HeaderLayer *Layer : Layers) {
    for (const std::string &Macro : Own.Macros)
      if (holds(Layer->Identifiers, hashName(Macro)))
        return "a header uses the macro '" + Macro + "' of the command line";
    for (const std::string &Folder : Own.IncludeFolders)
      for (const StringRef Name : Layer->SearchedNames)
        if (Exists(Folder + "/" + Name.split('/').first) &&
            Exists(Folder + "/" + Name) &&
            !sys::fs::is_directory(Folder + "/" + Name))
          return ("'" + Folder + "/" + Name + "' may hide a library's header")
              .str();
  }
  return {};
}
