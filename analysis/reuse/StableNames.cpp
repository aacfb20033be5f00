//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Names for a program's entities that last from one run to the next.
///
//===----------------------------------------------------------------------===//

#include "analysis/reuse/StableNames.h"
#include "support/Record.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace tensorlife {

/// Namesakes, such as the lambdas of one file, are told apart by their order.
template <typename T, typename Describer>
static std::vector<uint64_t> nameAll(const IdVector<T> &All,
                                     Describer Describe) {
  std::vector<uint64_t> Names;
  DenseMap<uint64_t, unsigned> Namesakes;
  for (const T &Entity : All) {
    // The two highest numbers are no keys of a DenseMap.
    const uint64_t Hash = xxh3_64bits(Describe(Entity)) >> 1;
    Names.push_back(Hash + Namesakes[Hash]++);
  }
  return Names;
}

StableNames StableNames::of(const Program &P) {
  auto Identify = [&](const Linkage &Link, StringRef Name) {
    const Location At = Link.Defined ? Link.Defined : Link.Declared;
    return encode(Link.Symbol, Name, At ? P.Files[At.File].Path : "");
  };
  return {
      nameAll(P.Files,
              [](const SourceFile &File) {
                return encode(File.Path, Digest::of(File.Text));
              }),
      nameAll(P.selectors(), [](const SelectorName &S) { return S.Text; }),
      nameAll(P.Functions,
              [&](const Function &F) { return Identify(F.Link, F.Spelling); }),
      nameAll(P.Classes, [&](const Class &C) { return Identify(C.Link, ""); }),
      nameAll(P.Globals,
              [&](const Global &G) { return Identify(G.Link, G.Name); })};
}

template <typename T>
static Renumbering<T> match(ArrayRef<uint64_t> Old, ArrayRef<uint64_t> New) {
  DenseMap<uint64_t, Id<T>> ByName(New.size());
  for (const auto [Index, Name] : enumerate(New))
    ByName[Name] = Id<T>(Index);
  Renumbering<T> Table;
  for (const uint64_t Name : Old)
    Table.New.push_back(ByName.lookup(Name));
  return Table;
}

StableNames::Translation StableNames::to(const StableNames &Later) const {
  return {match<SourceFile>(Files, Later.Files),
          match<SelectorName>(Selectors, Later.Selectors),
          match<Function>(Functions, Later.Functions),
          match<Class>(Classes, Later.Classes),
          match<Global>(Globals, Later.Globals)};
}

} // namespace tensorlife
