//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Resolves symbols, renumbers the facts, and settles the calls between files.
///
//===----------------------------------------------------------------------===//

#include "ir/Linker.h"
#include "ir/Fields.h"
#include "ir/Renumbering.h"
#include "ir/UnseenCode.h"
#include "ir/WeightMembers.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include <map>

using namespace llvm;

namespace tensorlife {
namespace {

/// Gives each entity of one kind its place in the linked program.
template <typename T> class SymbolTable {
public:
  SymbolTable(IdVector<T> &All, const IdVector<SourceFile> &Files)
      : All(All), Files(Files) {}

  /// Makes room for a definition, unless another unit has brought the same.
  Id<T> define(const Linkage &Link, unsigned Unit) {
    if (Link.Symbol.empty())
      return All.add({});
    auto &Known = Definitions[Link.Symbol];
    for (Definition &Same : Known)
      if (Same.At == Link.Defined && Same.LastUnit != Unit) {
        Same.LastUnit = Unit;
        return Same.Linked;
      }
    Known.push_back({All.add({}), Link.Declared, Link.Defined, Unit});
    return Known.back().Linked;
  }

  /// The definitions that best fit a declaration which is used in \p From:
  /// those under the same declaration, and of these the nearest by path.
  SmallVector<Id<T>, 1> resolve(const Linkage &Link, StringRef From) const {
    SmallVector<Id<T>, 1> Best;
    std::pair<bool, size_t> BestFit;
    const auto Known = Definitions.find(Link.Symbol);
    if (Known == Definitions.end())
      return Best;
    for (const Definition &D : Known->second) {
      const std::pair Fit(D.Declared == Link.Declared,
                          sharedFolder(From, Files[D.At.File].Path).size());
      if (Fit > BestFit)
        Best.clear();
      if (Fit >= BestFit) {
        BestFit = Fit;
        Best.push_back(D.Linked);
      }
    }
    return Best;
  }

  /// The one entry for all the units that only declare something.
  Id<T> declare(const Linkage &Link) {
    Id<T> &Known = Declarations[{Link.Symbol, Link.Declared}];
    if (!Known)
      Known = All.add({});
    return Known;
  }

private:
  struct Definition {
    Id<T> Linked;
    Location Declared, At;
    unsigned LastUnit;
  };

  static StringRef sharedFolder(StringRef A, StringRef B) {
    do
      A = A.take_front(A.drop_back(!A.empty()).rfind('/') + 1);
    while (!B.starts_with(A));
    return A;
  }

  IdVector<T> &All;
  const IdVector<SourceFile> &Files;
  StringMap<SmallVector<Definition, 1>> Definitions;
  std::map<std::pair<std::string, Location>, Id<T>> Declarations;
};

class Linker {
public:
  Linker(std::vector<Program> TheUnits, bool IsWhole)
      : Units(std::move(TheUnits)), Tables(Units.size()) {
    P.Traits.IsWhole = IsWhole;
  }

  Program link();

private:
  void mergeNames(Program &Unit);
  template <typename T> void place(IdVector<T> Program::*Entities);
  void take(unsigned Unit);
  void countInstances();
  void findAlternatives();
  void settleTrampolines();
  void dropIrrelevant();
  void settleCalls(Function &F);
  void settleTraining();
  void settleVisibility();

  std::vector<Program> Units;
  std::vector<Renumberings<Function, Class, Global>> Tables;
  Program P;
  StringMap<FileId> Files;
  /// The entries that a unit has filled, by kind.
  DenseSet<FunctionId> TakenFunctions;
  DenseSet<ClassId> TakenClasses;
  DenseSet<std::pair<FileId, unsigned>> TakenUnseen;
  /// Declarations that several definitions fit equally well.
  std::vector<std::pair<FunctionId, SmallVector<FunctionId, 1>>> Ambiguous;
};

} // namespace

void Linker::mergeNames(Program &Unit) {
  Renumberings<SourceFile, SelectorName> Table;
  for (const SourceFile &File : Unit.Files) {
    FileId &Known = Files[File.Path];
    if (!Known)
      Known = P.Files.add(File);
    Table.of<SourceFile>().push_back(Known);
  }
  for (const SelectorName &Name : Unit.selectors())
    Table.of<SelectorName>().push_back(P.field(Name.Text));
  forEachFact(Unit, Table);
}

template <typename T> void Linker::place(IdVector<T> Program::*Entities) {
  SymbolTable<T> Symbols(P.*Entities, P.Files);
  for (auto [Index, Unit, Table] : enumerate(Units, Tables))
    for (const T &Entity : Unit.*Entities)
      Table.template of<T>().push_back(Entity.Link.Defined ||
                                               Entity.Link.Symbol.empty()
                                           ? Symbols.define(Entity.Link, Index)
                                           : Id<T>());

  for (auto [Unit, Table] : zip(Units, Tables))
    for (auto [Entity, Linked] : zip(Unit.*Entities, Table.template of<T>())) {
      if (Linked)
        continue;
      // A unit's first file is its main file.
      const auto Found =
          Symbols.resolve(Entity.Link, Unit.Files[FileId(0)].Path);
      Linked = Found.size() == 1 ? Found[0] : Symbols.declare(Entity.Link);
      if constexpr (std::is_same_v<T, Function>)
        if (Found.size() > 1)
          Ambiguous.emplace_back(Linked, Found);
    }
}

void Linker::take(unsigned Index) {
  Program Unit = std::move(Units[Index]);
  auto &Table = Tables[Index];
  P.Written = Unit.Written;
  forEachFact(Unit, Table);

  for (auto [F, Id] : zip(Unit.Functions, Table.of<Function>())) {
    Function &Linked = P.Functions[Id];
    const bool IsHidden = Linked.HasHiddenCallers || F.HasHiddenCallers;
    const bool IsLost = Linked.HasLostCallers || F.HasLostCallers;
    const bool IsBound = Linked.IsBoundToPython || F.IsBoundToPython;
    if (TakenFunctions.insert(Id).second || (F.IsDefined && !Linked.IsDefined))
      Linked = std::move(F);
    Linked.HasHiddenCallers = IsHidden;
    Linked.HasLostCallers = IsLost;
    Linked.IsBoundToPython = IsBound;
  }
  // The unit that instantiates all of a template's methods knows the most.
  for (auto [C, Id] : zip(Unit.Classes, Table.of<Class>()))
    if (TakenClasses.insert(Id).second ||
        (P.Classes[Id].IsExtensible && !C.IsExtensible))
      P.Classes[Id] = std::move(C);
  for (auto [G, Id] : zip(Unit.Globals, Table.of<Global>())) {
    Global &Linked = P.Globals[Id];
    if (!Linked.Link.Defined)
      Linked.Link = G.Link;
    Linked.Name = G.Name;
    Linked.Initialiser = G.Initialiser;
    Linked.InHeader |= G.InHeader;
    Linked.IsExternal |= G.IsExternal;
    Linked.HasLostUsers |= G.HasLostUsers;
    appendMissing(Linked.Users, G.Users);
  }
  for (UnseenCode &Code : Unit.Unseen)
    if (TakenUnseen.insert({Code.At.File, Code.At.Offset}).second)
      P.Unseen.push_back(std::move(Code));
  append_range(P.Instances, Unit.Instances);
}

void Linker::countInstances() {
  std::map<Location, StringSet<>> Symbols;
  for (const Linkage &Instance : std::exchange(P.Instances, {}))
    Symbols[Instance.Defined].insert(Instance.Symbol);
  for (Function &F : P.Functions)
    if (const auto Known = Symbols.find(F.Link.Defined); Known != Symbols.end())
      F.Instantiations = std::max(F.Instantiations, Known->second.size());
}

void Linker::findAlternatives() {
  for (const auto &[Declaration, Definitions] : Ambiguous)
    appendMissing(P.Functions[Declaration].Alternatives, Definitions);
  for (const FunctionId Id : P.Functions.ids())
    if (P.Functions[Id].IsDefined)
      for (const FunctionId Base : P.Functions[Id].Overrides)
        P.Functions[Base].Alternatives.push_back(Id);
  for (const Function &F : P.Functions)
    for (const FunctionId Other : F.Alternatives) {
      P.Functions[Other].HasLostCallers |= F.HasLostCallers;
      P.Functions[Other].IsBoundToPython |= F.IsBoundToPython;
    }
}

/// The overriders in sight show whether a method is one that differentiates. An
/// overrider in Python is taken to be like them.
void Linker::settleTrampolines() {
  auto ShowsPurpose = [&](FunctionId F) {
    return P.Functions[F].IsDefined && !P.Functions[F].IsTrampoline;
  };
  for (Function &F : P.Functions)
    if (F.IsTrampoline && any_of(F.Overrides, [&](FunctionId Base) {
          return any_of(P.Functions[Base].Alternatives, ShowsPurpose);
        }))
      for (Block &B : F.Blocks)
        for (Instruction &I : B.Instructions)
          if (I.isUse(UseKind::Escape) || I.isUse(UseKind::EscapeMutable)) {
            // Python gets copies, even of what is passed by reference.
            I.Use = UseKind::Escape;
            I.OnlyComputes = true;
          }
}

/// A unit lowers the callers of all other files' functions, in case they
/// matter.
void Linker::dropIrrelevant() {
  std::vector<SmallVector<FunctionId, 2>> Callers(P.Functions.size());
  SmallVector<FunctionId> Pending;
  for (const FunctionId Id : P.Functions.ids()) {
    const Function &F = P.Functions[Id];
    if (F.IsDefined && F.IsRelevant)
      Pending.push_back(Id);
    for (const Block &B : F.Blocks)
      for (const Instruction &I : B.Instructions)
        for (const FunctionId Callee : P.calleesOf(I))
          Callers[Callee.index()].push_back(Id);
  }
  while (!Pending.empty())
    for (const FunctionId Caller : Callers[Pending.pop_back_val().index()])
      if (!std::exchange(P.Functions[Caller].IsRelevant, true))
        Pending.push_back(Caller);

  for (Function &F : P.Functions)
    if (!F.IsRelevant && !F.MayMatter) {
      F.IsDefined = false;
      F.Blocks = {};
      F.NotAnalysed.clear();
    }
  for (Function &F : P.Functions)
    erase_if(F.Alternatives,
             [&](FunctionId Other) { return !P.Functions[Other].IsDefined; });
}

void Linker::settleCalls(Function &F) {
  auto IsRuledOut = [&](const Instruction &I) {
    if (!I.Assumes)
      return false;
    const Function &Callee = P.Functions[I.Assumes];
    const bool IsFollowed = Callee.IsDefined || !Callee.Alternatives.empty();
    // A body that touches libtorch or calls unknown code would have facts.
    if (I.isUse(UseKind::Query) && P.Traits.IsWhole && !Callee.Link.Defined)
      return true;
    if (I.IfDefined)
      return !IsFollowed;
    // Another file may hold another overrider.
    return IsFollowed && !(I.IsVirtual && Callee.InHeader && !P.Traits.IsWhole);
  };
  for (Block &B : F.Blocks) {
    erase_if(B.Instructions, IsRuledOut);
    for (Instruction &I : B.Instructions) {
      P.Traits.MovesModel |= I.isUse(UseKind::MoveModel);
      P.Traits.NamesDevice |= I.Op.Target == Device::Accelerator;
      if (I.isUse(UseKind::Query))
        I.Use = UseKind::Unfollowed;
      if (I.Kind == Opcode::Closure && I.Callee &&
          !P.Functions[I.Callee].IsDefined)
        I.Callee = {};
    }
  }
}

void Linker::settleTraining() {
  bool Evaluates = false, WantsGradient = !P.Traits.IsWhole;
  SmallVector<Instruction *> LostCalls;
  for (Function &F : P.Functions) {
    WantsGradient |= !F.NotAnalysed.empty();
    for (Block &B : F.Blocks)
      for (Instruction &I : B.Instructions) {
        // That a library gets a model says nothing of the project's other code.
        WantsGradient |= I.wantsGradient() && !I.isUse(UseKind::Train);
        Evaluates |= I.isUse(UseKind::Evaluate);
        if (I.isUse(UseKind::LostCall))
          LostCalls.push_back(&I);
        if (I.isUse(UseKind::LostBackward)) {
          I.Use = UseKind::Train;
          WantsGradient = true;
        }
        P.Traits.Trains |= I.trains();
      }
  }
  // A call of the project's own code trains only if some of that code does.
  for (Instruction *Call : LostCalls)
    Call->Use = WantsGradient ? UseKind::Train : UseKind::CallOut;
  P.Traits.OnlyServes = Evaluates && !WantsGradient;
  P.Traits.UnseenMayTrain = any_of(P.Unseen, [](const UnseenCode &Code) {
    return Code.names("backward") || Code.names("grad");
  });
}

void Linker::settleVisibility() {
  for (Class &C : P.Classes) {
    C.InHeader &= !P.Traits.IsWhole;
    C.HasUnseenMethods = (C.InHeader && C.IsExtensible) ||
                         any_of(C.DeclaredMethods, [&](FunctionId Method) {
                           return !P.Functions[Method].Link.Defined;
                         });
  }
  for (Global &G : P.Globals) {
    G.IsExternal &= !P.Traits.IsWhole;
    G.InHeader =
        !G.Link.Defined || G.HasLostUsers || (G.InHeader && !P.Traits.IsWhole);
  }
  for (Function &F : P.Functions)
    F.InHeader &= !P.Traits.IsWhole;
}

static DirectUses directUsesOf(const Function &F) {
  SmallSetVector<FunctionId, 8> Callees;
  SmallSetVector<Selector, 8> Fields;
  for (const Block &B : F.Blocks)
    for (const Instruction &I : B.Instructions) {
      if (I.Callee)
        Callees.insert(I.Callee);
      for (const Place &Named : concat<const Place>(I.Args, ArrayRef(I.Dest)))
        Fields.insert(Named.Path.begin(), Named.Path.end());
    }
  return {Callees.takeVector(), Fields.takeVector()};
}

Program Linker::link() {
  for (Program &Unit : Units)
    mergeNames(Unit);
  place(&Program::Functions);
  place(&Program::Classes);
  place(&Program::Globals);
  for (unsigned Unit = 0; Unit != Units.size(); ++Unit)
    take(Unit);
  countInstances();
  findAlternatives();
  settleTrampolines();
  dropIrrelevant();
  for (Function &F : P.Functions)
    settleCalls(F);
  settleTraining();
  settleVisibility();
  resolveUnseenCode(P);
  if (P.Written.IsUntyped)
    transform(P.Functions, std::back_inserter(P.UsesByFunction), directUsesOf);
  else
    P.WeightMembers = findWeightMembers(P);
  return std::move(P);
}

Program link(std::vector<Program> Units, bool IsWhole) {
  return Linker(std::move(Units), IsWhole).link();
}

} // namespace tensorlife
