//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Digests of all that a context, and the finders that read it, depend on.
///
//===----------------------------------------------------------------------===//

#include "analysis/reuse/Fingerprints.h"
#include "ir/Fields.h"
#include "support/Components.h"
#include "support/Record.h"
#include "llvm/Support/xxhash.h"
#include <map>

using namespace llvm;

namespace tensorlife {

/// Hashes facts, with each id replaced by what it stands for.
class Fingerprints::Hasher {
public:
  explicit Hasher(const StableNames &Prints) : Prints(Prints) {}

  template <typename... Ts> uint64_t hash(const Ts &...Values) {
    Writer.Bytes.clear();
    Named.clear();
    forEachField(*this, Values...);
    return xxh3_64bits(Writer.Bytes);
  }

  template <typename T> void list(const T &Items) {
    Writer.write(Items.size());
  }
  template <typename T> void operator()(const T &Value) { Writer.write(Value); }
  void operator()(FileId I) { replace(I, Prints.Files); }
  void operator()(Selector I) { replace(I, Prints.Selectors); }
  void operator()(ClassId I) { replace(I, Prints.Classes); }
  void operator()(GlobalId I) { replace(I, Prints.Globals); }
  void operator()(FunctionId I) {
    if (I)
      Named.push_back(I);
    replace(I, Prints.Functions);
  }

  FunctionList Named; ///< By the values that were hashed last.

private:
  template <typename T> void replace(Id<T> I, ArrayRef<uint64_t> Table) {
    Writer.write(I ? Table[I.index()] : 0);
  }

  const StableNames &Prints;
  RecordWriter Writer;
};

/// Whether a finder looks through all functions for what frees the memory that
/// \p F allocates, or for what undoes its switch.
static bool isJudgedByWholeProgram(const Function &F) {
  return any_of(F.Blocks, [](const Block &B) {
    return any_of(B.Instructions, [](const Instruction &I) {
      return I.computes(Origin::DeviceMalloc) ||
             (I.Kind == Opcode::SetMode && I.At);
    });
  });
}

Fingerprints::Fingerprints(const Program &P, const StableNames &Names,
                           ArrayRef<FunctionList> Layers)
    : Prints(Names) {
  coverFiles(P);
  Hasher H(Prints);
  for (const Selector Member : P.WeightMembers)
    Prints.Selectors[Member.index()] = H.hash(Member);
  for (const ClassId C : P.Classes.ids())
    Prints.Classes[C.index()] = H.hash(C, P.Classes[C]);
  for (const GlobalId G : P.Globals.ids())
    Prints.Globals[G.index()] = H.hash(G, P.Globals[G]);
  coverFunctions(P, Layers);

  RecordWriter Writer;
  Writer.write(P.Written, P.Traits);
  // Such code can name a member or a global from anywhere.
  for (const UnseenCode &Code : P.Unseen)
    Writer.write(P.Files[Code.At.File].Path, Code.Nonlocals);
  Surroundings = Digest::of(Writer.Bytes);
}

/// Which parts of a text a build leaves out depends on its flags too.
void Fingerprints::coverFiles(const Program &P) {
  Hasher H(Prints);
  for (const UnseenCode &Code : P.Unseen)
    Prints.Files[Code.At.File.index()] = H.hash(Code);
}

void Fingerprints::coverFunctions(const Program &P,
                                  ArrayRef<FunctionList> Layers) {
  DenseMap<FunctionId, unsigned> LayerOf;
  for (const auto [Index, Layer] : enumerate(Layers))
    for (const FunctionId F : Layer)
      LayerOf[F] = Index + 1;

  // The last node stands for the whole program.
  const unsigned Whole = P.Functions.size();
  std::vector<IndexList> Needs(Whole + 1);
  std::vector<uint64_t> Own(Whole + 1), Done(Whole + 1);
  std::map<Location, unsigned> FirstInstances;
  Hasher H(Prints);
  for (const auto [Index, F] : enumerate(P.Functions)) {
    const FunctionId Id(Index);
    Own[Index] = H.hash(Id, F, LayerOf.lookup(Id));
    for (const FunctionId Named : H.Named)
      Needs[Index].push_back(Named.index());
    Needs[Whole].push_back(Index);
    if (isJudgedByWholeProgram(F))
      Needs[Index].push_back(Whole);
    // An edit of a template has to suit each instantiation.
    if (F.IsTemplate) {
      const unsigned First =
          FirstInstances.emplace(F.Text.Begin, Index).first->second;
      Needs[Index].push_back(First);
      Needs[First].push_back(Index);
    }
  }

  // The functions of a cycle share one sum, which their order does not affect.
  for (const IndexList &Cycle : componentsOf(Needs)) {
    uint64_t Sum = 0;
    for (const unsigned Member : Cycle) {
      uint64_t Below = 0;
      for (const unsigned Needed : Needs[Member])
        Below += Done[Needed];
      Sum += H.hash(Own[Member], Below);
    }
    for (const unsigned Member : Cycle)
      Done[Member] = H.hash(Own[Member], Sum);
  }
  Prints.Functions = std::move(Done);
}

Digest Fingerprints::of(const Function &Driver) const {
  return keyFor("context", Surroundings, Hasher(Prints).hash(Driver));
}

} // namespace tensorlife
