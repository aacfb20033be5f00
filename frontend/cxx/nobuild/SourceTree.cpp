//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks a folder, and gives each #include the nearest file that fits it.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/SourceTree.h"
#include "frontend/cxx/CodeWords.h"
#include "frontend/cxx/nobuild/BuildFiles.h"
#include "frontend/cxx/nobuild/Directives.h"
#include "frontend/cxx/nobuild/GeneratedHeaders.h"
#include "support/Id.h"
#include "support/Identifiers.h"
#include "support/SourceNames.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <map>
#include <optional>
#include <set>

using namespace llvm;
using namespace tensorlife;

/// Holds no code that the project could mean to include.
static bool isGenerated(StringRef Folder) {
  const StringRef Name = sys::path::filename(Folder);
  return Name.starts_with(".") || Name == "node_modules" ||
         Name == "site-packages" ||
         any_of(ArrayRef<StringRef>{"CMakeFiles/cmake.check_cache",
                                    "pyvenv.cfg", "conda-meta",
                                    "include/ATen/Functions.h"},
                [&](StringRef Mark) {
                  return sys::fs::exists(Folder + "/" + Mark);
                });
}

static bool isVendored(StringRef Folder) {
  std::string Name = sys::path::filename(Folder).lower();
  erase_if(Name, [](char C) { return C == '_' || C == '-'; });
  return is_contained(
             {"thirdparty", "3rdparty", "vendor", "external", "extern", "deps"},
             Name) ||
         // A submodule has a file where a repository has a folder.
         sys::fs::is_regular_file(Folder + "/.git");
}

bool SourceTree::isForeignFolder(StringRef Folder) {
  return isGenerated(Folder) || isVendored(Folder);
}

static bool isTorchHeader(StringRef Name) {
  return is_contained({"torch", "ATen", "c10"}, Name.split('/').first) &&
         Name.contains('/');
}

static bool isCudaHeader(StringRef Name) {
  return Name.starts_with("thrust/") ||
         is_contained({"cuda.h", "cuda_runtime.h", "cuda_runtime_api.h",
                       "cublas_v2.h", "cudnn.h", "nccl.h", "NvInfer.h"},
                      Name);
}

/// libtorch installs the headers of back ends that it was not built for.
static bool isOtherBackEnd(StringRef Name) {
  return any_of(ArrayRef<StringRef>{"/hip/", "/mps/", "/xpu/", "/metal/"},
                [&](StringRef Folder) { return Name.contains(Folder); });
}

/// Greater for a \p Path that lies nearer to \p From.
static std::pair<size_t, int> nearness(StringRef From, StringRef Path) {
  const auto [Own, Other] =
      std::mismatch(sys::path::begin(From), sys::path::end(From),
                    sys::path::begin(Path), sys::path::end(Path));
  return {std::distance(sys::path::begin(From), Own),
          -std::distance(Other, sys::path::end(Path))};
}

namespace {

struct TreeFile {
  std::string Path;
  bool IsVendored = false;
  bool IsIncluded = false;
  /// Its code names the library, whose header a missing one may include.
  bool NamesTorch = false, NamesCuda = false;
  bool LaunchesKernel = false;
  std::optional<Directives> Lines = std::nullopt;
};

class Scanner {
public:
  explicit Scanner(SourceTree::IsInstalled Installed) : Installed(Installed) {}

  Error walk(StringRef Folder, bool InVendored);
  SourceTree finish();

private:
  const Directives &linesOf(TreeFile &File);
  bool hidesCLibrary(StringRef Folder) const;
  TreeFile *resolve(const Directives::Include &What, const TreeFile &Includer,
                    SourceTree::Unit &For);
  SourceTree::Unit describe(TreeFile &Main);
  void findTemplate(StringRef Header, SourceTree::Unit &For) const;
  std::vector<std::string> findSwitches();

  SourceTree::IsInstalled Installed;
  std::map<std::string, TreeFile, std::less<>> Files;
  StringMap<std::vector<TreeFile *>> ByName;
  std::set<std::string> VendoredFolders;
  std::vector<std::string> BuildFiles, Templates;
  StringSet<> Foreign; ///< The headers that are not the project's.
};

} // namespace

Error Scanner::walk(StringRef Folder, bool InVendored) {
  std::error_code EC;
  // A link may lead in a circle, or to a file that is here anyway.
  for (sys::fs::directory_iterator Entry(Folder, EC, /*follow_symlinks=*/false);
       !EC && Entry != sys::fs::directory_iterator(); Entry.increment(EC)) {
    const std::string &Path = Entry->path();
    const sys::fs::file_type Type = sys::fs::get_file_type(Path, false);
    if (Type == sys::fs::file_type::directory_file) {
      if (!isGenerated(Path))
        if (Error E = walk(Path, InVendored || isVendored(Path)))
          return E;
    } else if ((isCxxFile(Path) ||
                (InVendored && !sys::path::has_extension(Path))) &&
               sys::fs::is_regular_file(Path)) {
      Files[Path] = {Path, InVendored};
    } else if (!InVendored && Type == sys::fs::file_type::regular_file) {
      if (!headerMadeFrom(Path).empty())
        Templates.push_back(Path);
      else if (isBuildFile(Path))
        BuildFiles.push_back(Path);
    }
    if (Files.size() > SourceTree::FileLimit)
      return createStringError("the project holds more than " +
                               Twine(SourceTree::FileLimit) +
                               " C++ files; name its compilation database "
                               "with -p");
  }
  if (EC && !InVendored)
    return createStringError("cannot list '" + Folder + "': " + EC.message() +
                             "; make it readable, or name another folder");
  return Error::success();
}

const Directives &Scanner::linesOf(TreeFile &File) {
  if (File.Lines)
    return *File.Lines;
  const auto Buffer = MemoryBuffer::getFile(File.Path);
  const StringRef Text = Buffer ? (*Buffer)->getBuffer() : "";
  auto Names = [&](StringRef Start) {
    return !File.IsVendored && Text.contains(Start) &&
           anyCodeWord(Text,
                       [&](StringRef Word) { return Word.starts_with(Start); });
  };
  File.NamesTorch = Names("torch::") || Names("at::") || Names("c10::");
  // Taking a file to matter leaves it to the parse to say why it is unreadable.
  File.NamesCuda = !Buffer || Names("cudaMalloc") || Names("cudaHostAlloc");
  File.LaunchesKernel =
      (Text.contains("<<<") || Text.contains("<< <")) && Names("__global__");
  return File.Lines.emplace(Directives::of(Text));
}

bool Scanner::hidesCLibrary(StringRef Folder) const {
  return any_of(
      ArrayRef<StringRef>{"features.h", "assert.h", "ctype.h", "endian.h",
                          "errno.h", "limits.h", "locale.h", "math.h",
                          "sched.h", "signal.h", "stdio.h", "stdlib.h",
                          "string.h", "strings.h", "time.h"},
      [&](StringRef Name) { return Files.count((Folder + "/" + Name).str()); });
}

/// Finds the project's file for \p What, and adds the folder that it takes.
TreeFile *Scanner::resolve(const Directives::Include &What,
                           const TreeFile &Includer, SourceTree::Unit &For) {
  SmallString<256> Beside = sys::path::parent_path(Includer.Path);
  sys::path::append(Beside, What.Name);
  sys::path::remove_dots(Beside, /*remove_dot_dot=*/true);
  if (const auto Found = Files.find(Beside.str());
      !What.IsAngled && Found != Files.end())
    return &Found->second;

  For.UsesTorch |= isTorchHeader(What.Name);
  For.UsesCuda |= isCudaHeader(What.Name);
  For.NeedsRuntime |= isCudaHeader(What.Name) && !Installed(What.Name);
  const auto Namesakes = ByName.find(sys::path::filename(What.Name));
  if (Namesakes == ByName.end() ||
      ((What.IsAngled || isTorchHeader(What.Name)) && Installed(What.Name)))
    return nullptr;
  const std::string Tail = "/" + What.Name;
  TreeFile *Best = nullptr;
  for (TreeFile *Other : Namesakes->second)
    if (StringRef(Other->Path).ends_with(Tail) &&
        (!Best ||
         nearness(For.Path, Other->Path) > nearness(For.Path, Best->Path)))
      Best = Other;
  if (!Best)
    return nullptr;

  const StringRef Folder = StringRef(Best->Path).drop_back(Tail.size());
  // <windows.h> may have a namesake in a folder that no build would search.
  if (What.IsAngled && !StringRef(What.Name).contains('/') &&
      hidesCLibrary(Folder))
    return nullptr;
  const auto Known = find_if(
      For.Folders, [&](const auto &Other) { return Other.Path == Folder; });
  if (Best->IsVendored)
    VendoredFolders.emplace(Folder);
  else if (Known == For.Folders.end())
    For.Folders.push_back({Folder.str(), What.IsAngled});
  else
    Known->IsAngled |= What.IsAngled;
  return Best;
}

void Scanner::findTemplate(StringRef Header, SourceTree::Unit &For) const {
  const std::string *Best = nullptr;
  for (const std::string &Other : Templates)
    if (headerMadeFrom(Other) == sys::path::filename(Header) &&
        (!Best || nearness(For.Path, Other) > nearness(For.Path, *Best)))
      Best = &Other;
  if (Best && !Installed(Header))
    appendMissing(For.Templates, ArrayRef(*Best));
}

SourceTree::Unit Scanner::describe(TreeFile &Main) {
  SourceTree::Unit Result;
  Result.Path = Main.Path;
  SetVector<TreeFile *> Reached;
  Reached.insert(&Main);
  for (size_t Done = 0; Done != Reached.size(); ++Done) {
    TreeFile &Includer = *Reached[Done];
    for (const Directives::Include &What : linesOf(Includer).Includes) {
      TreeFile *Header = resolve(What, Includer, Result);
      if (!Header) {
        findTemplate(What.Name, Result);
        Foreign.insert(What.Name);
      }
      if (Header && Reached.insert(Header) && !Header->IsVendored) {
        Header->IsIncluded = true;
        Result.Headers.push_back(Header->Path);
      }
    }
    Result.UsesTorch |= Includer.NamesTorch;
    Result.UsesCuda |= Includer.NamesCuda;
    Result.NeedsRuntime |= Includer.NamesCuda;
  }
  Result.IsCuda = isCudaFile(Main.Path) || Main.LaunchesKernel;
  Result.UsesCuda |= Result.IsCuda;
  Result.NeedsRuntime &= !Result.IsCuda && Installed("cuda_runtime.h");
  sort(Result.Headers);
  stable_sort(Result.Folders, [&](const auto &A, const auto &B) {
    return nearness(Main.Path, A.Path) > nearness(Main.Path, B.Path);
  });
  return Result;
}

/// Only the build system sets these, and the code that matters is behind them.
std::vector<std::string> Scanner::findSwitches() {
  std::set<std::string> Wanted;
  StringSet<> RuledOut, NeedOtherLibraries;
  for (const TreeFile &File : make_second_range(Files)) {
    if (!File.Lines || File.IsVendored)
      continue;
    RuledOut.insert(File.Lines->Defined.begin(), File.Lines->Defined.end());
    for (const Directives::Include &What : File.Lines->Includes) {
      if (!What.Requires.empty() && Foreign.contains(What.Name) &&
          !Installed(What.Name))
        NeedOtherLibraries.insert(What.Requires.begin(), What.Requires.end());
      if (!isTorchHeader(What.Name) && !isCudaHeader(What.Name))
        continue;
      if (isOtherBackEnd(What.Name))
        RuledOut.insert(What.Requires.begin(), What.Requires.end());
      else if (Installed(What.Name))
        Wanted.insert(What.Requires.begin(), What.Requires.end());
    }
  }
  BuildSettings Build = BuildSettings::read(BuildFiles, Templates);
  erase_if(Build.DoubtfulMacros, [&](StringRef Definition) {
    return NeedOtherLibraries.contains(Definition.split('=').first);
  });

  std::vector<std::string> Switches = std::move(Build.Substitutions);
  // The first definition of a macro rules out the later ones.
  for (const StringRef Definition :
       concat<const std::string>(Wanted, Build.Macros, Build.DoubtfulMacros))
    if (const auto [Macro, Value] = Definition.split('=');
        !Macro.empty() && isAlpha(Macro[0]) && all_of(Macro, isWordCharacter) &&
        Value.find_first_of("$\n\\") == StringRef::npos &&
        !is_contained({"WIN32", "NDEBUG", "USE_ROCM"}, Macro) &&
        RuledOut.insert(Macro).second)
      Switches.push_back(Definition.str());
  return Switches;
}

SourceTree Scanner::finish() {
  sort(Templates);
  for (auto &[Path, File] : Files)
    ByName[sys::path::filename(Path)].push_back(&File);

  // Which headers need a parse of their own is known only after the sources.
  std::map<const TreeFile *, SourceTree::Unit> Described;
  for (const auto IsWanted : {isCxxSource, isCxxHeader})
    for (auto &[Path, File] : Files)
      if (IsWanted(Path) && !File.IsVendored && !File.IsIncluded &&
          !sys::fs::is_symlink_file(Path))
        Described[&File] = describe(File);

  SourceTree Result;
  for (const TreeFile &File : make_second_range(Files))
    if (Described.count(&File) && !File.IsIncluded)
      Result.Units.push_back(std::move(Described[&File]));
  append_range(Result.VendoredFolders, VendoredFolders);
  Result.Switches = findSwitches();
  return Result;
}

const SourceTree::Unit *SourceTree::find(StringRef Path) const {
  const auto Found =
      partition_point(Units, [&](const Unit &U) { return U.Path < Path; });
  return Found != Units.end() && Found->Path == Path ? &*Found : nullptr;
}

Expected<SourceTree> SourceTree::scan(StringRef Root, IsInstalled Installed) {
  Scanner Tree(Installed);
  if (Error E = Tree.walk(Root, /*InVendored=*/false))
    return E;
  return Tree.finish();
}
