//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the commands that a build would have, and picks the files to parse.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/Guess.h"
#include "frontend/UnparsedCallers.h"
#include "frontend/cxx/commands/Nvcc.h"
#include "frontend/cxx/commands/NvccMacros.h"
#include "frontend/cxx/nobuild/GeneratedHeaders.h"
#include "frontend/cxx/nobuild/Libraries.h"
#include "ir/Linker.h"
#include "ir/Serialization.h"
#include "support/Identifiers.h"
#include "support/Paths.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

using Unit = SourceTree::Unit;

static bool usesLibrary(const Unit *U) { return U->UsesTorch || U->UsesCuda; }

namespace {

class GuessedCommands : public CompilationDatabase {
public:
  GuessedCommands(std::shared_ptr<const SourceTree> Tree,
                  std::vector<std::string> CommonFlags)
      : Tree(std::move(Tree)), CommonFlags(std::move(CommonFlags)) {}

  std::vector<CompileCommand>
  getCompileCommands(StringRef File) const override {
    const Unit *U = Tree->find(File);
    if (!U)
      return {};
    std::vector<std::string> Words = CommonFlags;
    for (const SourceTree::IncludeFolder &Folder : U->Folders)
      Words.push_back((Folder.IsAngled ? "-I" : "-iquote") + Folder.Path);
    for (const StringRef Template : U->Templates)
      Words.push_back(flagToGenerate(Template, Tree->Switches));
    // A missing header may have been the one to include libtorch. With the
    // same beginning, all files also share one precompiled header.
    if (U->UsesTorch)
      Words.insert(Words.end(),
                   {"-include", "torch/torch.h", "-include", "torch/script.h"});
    // Likewise for the overloads of cudaMalloc that take any pointer.
    if (U->NeedsRuntime)
      Words.insert(Words.end(), {"-include", "cuda_runtime.h"});
    // Most such files are written for nvcc, with whichever of these they need.
    if (const std::optional<std::string> Toolkit =
            U->IsCuda ? findToolkit({}) : std::nullopt)
      append_range(Words, nvccMacros(*Toolkit, {"--extended-lambda",
                                                "--expt-relaxed-constexpr"}));
    Words.insert(Words.end(), {U->IsCuda ? "-xcuda" : "-xc++", File.str()});
    return {CompileCommand("/", File, std::move(Words), "")};
  }

private:
  std::shared_ptr<const SourceTree> Tree;
  std::vector<std::string> CommonFlags;
};

/// For each word, the headers that declare a function of that name.
using Declarations = StringMap<SmallVector<std::string, 1>>;

} // namespace

std::string Guess::rootOf(StringRef Path) {
  const StringRef Own =
      sys::fs::is_directory(Path) ? Path : sys::path::parent_path(Path);
  SmallString<256> Current, Home;
  (void)sys::fs::real_path(".", Current);
  sys::path::home_directory(Home);
  StringRef Root = Own;
  for (StringRef Folder = Own; Folder.size() > 1 && Folder != Home;
       Folder = sys::path::parent_path(Folder)) {
    if (sys::fs::exists(Folder + "/.git"))
      return Folder.str();
    // A walk from further up would never get here.
    if (SourceTree::isForeignFolder(Folder))
      break;
    if (Folder == Current)
      Root = Folder;
  }
  return Root.str();
}

Expected<Guess> Guess::make(StringRef Root, StringRef Torch) {
  Expected<Libraries> Installed = Libraries::find(Torch, Root);
  if (!Installed)
    return Installed.takeError();
  Expected<SourceTree> Tree = SourceTree::scan(
      Root, [&](StringRef Header) { return Installed->provide(Header); });
  if (!Tree)
    return Tree.takeError();

  Guess Result;
  if (any_of(Tree->Units, [](const Unit &U) { return U.UsesTorch; })) {
    Result.LacksTorch = Installed->Torch.empty();
    Result.Libtorch = Installed->describeTorch();
  }
  Result.Tree = std::make_shared<SourceTree>(std::move(*Tree));
  append_range(Result.Reserve, make_pointer_range(Result.Tree->Units));
  // A name that Clang corrects to a similar one would change the meaning.
  Result.CommonFlags = {"clang++", Installed->Standard, "-ferror-limit=0",
                        "-fno-spell-checking"};
  for (const std::string &Folder : concat<const std::string>(
           Installed->IncludeFolders, Result.Tree->VendoredFolders))
    Result.CommonFlags.push_back("-isystem" + Folder);
  return Result;
}

Error Guess::verifyLibraries() const {
  if (!LacksTorch)
    return Error::success();
  return createStringError(
      "no libtorch was found; name its folder with --torch or TORCH_DIR, or "
      "run 'pip install torch'");
}

Database Guess::database() const {
  return Database(std::make_unique<GuessedCommands>(Tree, CommonFlags));
}

static std::vector<std::string> takeIf(std::vector<const Unit *> &Reserve,
                                       function_ref<bool(const Unit *)> Takes) {
  std::vector<std::string> Taken;
  erase_if(Reserve, [&](const Unit *U) {
    if (!Takes(U))
      return false;
    Taken.push_back(U->Path);
    return true;
  });
  return Taken;
}

std::vector<std::string>
Guess::takeUnder(StringRef Path, const StringSet<> &Except,
                 function_ref<bool(const Unit &)> Matters) {
  return takeIf(Reserve, [&](const Unit *U) {
    return !Except.contains(U->Path) &&
           (pathWithin(Path, U->Path) || binary_search(U->Headers, Path)) &&
           (usesLibrary(U) || Matters(*U));
  });
}

ArrayRef<std::string> Guess::headersOf(StringRef Path) const {
  return Tree->find(Path)->Headers;
}

bool Guess::isWhole() const { return none_of(Reserve, usesLibrary); }

static Program linkFacts(ArrayRef<const UnitFacts *> Units) {
  std::vector<Program> Programs;
  for (const UnitFacts *U : Units)
    if (!U->Facts.empty())
      if (std::optional<Program> P = expectedToOptional(readFacts(U->Facts)))
        Programs.push_back(std::move(*P));
  return link(std::move(Programs), /*IsWhole=*/true);
}

/// The functions that may be called while the grad mode is switched.
static SetVector<FunctionId> calledUnderGuard(const Program &P) {
  SetVector<FunctionId> Reached;
  auto Switches = [](const Instruction &I) {
    return I.Kind == Opcode::EnterGuard || I.Kind == Opcode::SetMode;
  };
  for (const FunctionId Id : P.Functions.ids())
    if (any_of(P.Functions[Id].Blocks, [&](const Block &B) {
          return any_of(B.Instructions, Switches);
        }))
      Reached.insert(Id);
  for (size_t Done = 0; Done != Reached.size(); ++Done)
    for (const Block &B : P.Functions[Reached[Done]].Blocks)
      for (const Instruction &I : B.Instructions) {
        Reached.set_union(P.calleesOf(I));
        if (I.Assumes)
          Reached.insert(I.Assumes);
      }
  return Reached;
}

/// Whether \p U sees one of \p Wanted, and names it in a file not yet \p Read.
static bool mentions(const Unit &U, const Declarations &Wanted,
                     const StringSet<> &Read) {
  bool Found = false;
  auto Search = [&](StringRef Path) {
    if (Found || Read.contains(Path))
      return;
    if (const auto Buffer = MemoryBuffer::getFile(Path))
      forEachWord((*Buffer)->getBuffer(), [&](StringRef Word) {
        if (const auto Named = Wanted.find(Word); Named != Wanted.end())
          Found |= any_of(Named->second, [&](const std::string &Header) {
            return Header != Path && binary_search(U.Headers, Header);
          });
      });
  };
  Search(U.Path);
  for_each(U.Headers, Search);
  return Found;
}

std::vector<std::string>
Guess::takeRelatedTo(ArrayRef<const UnitFacts *> Units) {
  if (Reserve.empty())
    return {};
  const Program P = linkFacts(Units);
  Declarations Offered, Missing, Guarded;
  auto Add = [&](Declarations &To, const Function &F) {
    if (F.Link.Declared && !wordToCall(F).empty())
      To[wordToCall(F)].push_back(P.Files[F.Link.Declared.File].Path);
  };
  for (const Function &F : P.Functions) {
    if (!F.Link.Defined) {
      Add(Missing, F);
    } else if (F.IsRelevant &&
               !Callees.contains(P.Files[F.Link.Defined.File].Path)) {
      Add(Offered, F);
      for (const FunctionId Base : F.Overrides)
        Add(Offered, P.Functions[Base]);
    }
  }

  for (const FunctionId Id : calledUnderGuard(P))
    if (!P.Functions[Id].Link.Defined)
      Add(Guarded, P.Functions[Id]);

  StringSet<> Read;
  for (const UnitFacts *U : Units)
    for (const UnitSource &Source : U->Sources)
      Read.insert(Source.Path);
  // All that a file without libtorch can do is to pass a caller's guard on,
  // which may come through any number of such files.
  const bool MayPassGuard = !isWhole() || any_of(Reserve, [&](const Unit *U) {
    return mentions(*U, Guarded, Read);
  });
  return takeIf(Reserve, [&](const Unit *U) {
    if (!usesLibrary(U))
      return MayPassGuard && mentions(*U, Offered, Read);
    if (mentions(*U, Offered, Read))
      return true;
    if (!mentions(*U, Missing, Read))
      return false;
    Callees.insert(U->Path);
    return true;
  });
}
