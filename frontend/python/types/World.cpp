//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers each function again until what it has read stops growing.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/types/World.h"

#include "frontend/python/models/Library.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace tensorlife::python {

World::World(ArrayRef<ParsedFile> Files)
    : Names(Files), Paths(Files), Functions(Names.Definitions.size()),
      Classes(Names.Classes.size()) {
  P.Written.Spelling = Language::Python;
  P.Written.IsUntyped = P.Written.KeepsCaptures = P.Written.HidesSizes =
      P.Written.IsOpenEnded = P.Written.HasShallowContexts = true;
  AltersModules.IsSet = Names.StoredAttributes.contains("forward") ||
                        Names.StoredAttributes.contains("__class__") ||
                        any_of(Names.Mentioned, altersModules);
  for (const ParsedFile &File : Files)
    P.Files.add({File.Path, File.Text});
}

unsigned World::wordFor(StringRef Text) {
  const auto [Entry, IsNew] = WordNumbers.try_emplace(Text, Words.size());
  if (IsNew)
    Words.push_back(Entry->first());
  return Entry->second;
}

void World::watch(Watched &Source) {
  auto &Readers = Source.Readers;
  if (Running.empty() || (!Readers.empty() && Readers.back() == Running.back()))
    return;
  // Each pass over a function reads the same again.
  if (Readers.size() == Readers.capacity() && Readers.size() >= 16) {
    SmallPtrSet<Specialisation *, 16> Seen;
    erase_if(Readers,
             [&](Specialisation *S) { return !Seen.insert(S).second; });
    Readers.reserve(3 * Readers.size() / 2);
  }
  Readers.push_back(Running.back());
}

void World::invalidate(Specialisation &S) {
  S.IsStale = true;
  if (!std::exchange(S.IsQueued, true))
    Queue.push_back(&S);
}

void World::notify(Watched &Source) {
  for (Specialisation *Reader : Source.Readers)
    invalidate(*Reader);
  Source.Readers.clear();
}

Type World::read(Slot &From) {
  watch(From);
  if (From.Held.empty())
    Awaited.insert(&From);
  return From.Held;
}

void World::write(Slot &To, const Type &Stored) {
  // Whatever is read from a slot is open, but for a result.
  if (To.Held.add(To.IsResult ? Stored : Stored.opened()))
    notify(To);
}

ShapeId World::shapeAt(const Node &Site, Shape::FormType Form,
                       unsigned Ordinal) {
  ShapeId &Known = ShapeSites[{&Site, Ordinal << 8 | Form}];
  if (!Known) {
    Known = ShapeId(Shapes.size());
    Shape &S = Shapes.emplace_back();
    S.Form = Form;
    S.IsUniform = Form == Shape::List || S.isModule();
  }
  return Known;
}

Slot &World::field(Shape &S, StringRef Key) {
  Slot *&Known = S.Fields[Key];
  if (!Known) {
    Known = &Fields.emplace_back();
    // The function that builds a container has only looked at it to do so.
    const bool IsBuilding = !Running.empty() && !S.Readers.empty() &&
                            S.Readers.back() == Running.back() &&
                            S.Maker == Running.back();
    if (IsBuilding)
      S.Readers.pop_back();
    notify(S);
    if (IsBuilding)
      watch(S);
  }
  return *Known;
}

void World::dropCalls(std::vector<Specialisation *> Callees) {
  while (!Callees.empty()) {
    Specialisation &S = *Callees.back();
    Callees.pop_back();
    if (--S.Callers != 0 || S.IsRunning)
      continue;
    append_range(Callees, std::exchange(S.Callees, {}));
    S.Facts = {};
    S.IsStale = true;
  }
}

void World::run(Specialisation &S) {
  S.IsRunning = true;
  S.IsStale = false;
  Running.push_back(&S);
  std::vector<Specialisation *> Before = std::exchange(S.Callees, {});
  lowerFunction(*this, S);
  for (Specialisation *Callee : S.Callees)
    if (Callee->Callers++ == 0 && Callee->IsStale)
      invalidate(*Callee);
  dropCalls(std::move(Before));
  Running.pop_back();
  S.IsRunning = false;
}

Specialisation &World::specialise(DefinitionId Id, ArrayRef<Type> Arguments,
                                  const Hook *Protocol) {
  // A method has this many for each of its first few classes.
  constexpr size_t PerReceiver = 4, PerFunction = 24;
  constexpr size_t DepthLimit = 48;

  auto &Known = function(Id).Specialisations;
  auto HasSameReceiver = [&](const Specialisation *S) {
    return !takesReceiver(Id) || S->Parameters[0] == Arguments[0];
  };
  const auto *Found = find_if(Known, [&](const Specialisation *S) {
    return S->Protocol == Protocol && !S->TakesAnything &&
           ArrayRef(S->Parameters) == Arguments;
  });
  const bool IsFull = Known.size() >= PerFunction;
  const bool IsMerged =
      !Protocol && Found == Known.end() &&
      (IsFull || size_t(count_if(Known, HasSameReceiver)) >= PerReceiver);
  if (IsMerged)
    Found = find_if(Known, [&](const Specialisation *S) {
      return S->TakesAnything && HasSameReceiver(S);
    });
  if (IsMerged && IsFull && Found == Known.end() && Known.back()->TakesAnything)
    Found = &Known.back();

  Specialisation &S =
      Found != Known.end() ? **Found : Specialisations.emplace_back();
  if (Found == Known.end()) {
    S.Of = Id;
    S.Number = Specialisations.size() - 1;
    S.Parameters.assign(Arguments.begin(), Arguments.end());
    S.TakesAnything = IsMerged;
    S.Protocol = Protocol;
    S.Result.IsResult = true;
    Known.push_back(&S);
    invalidate(S);
  }
  for (auto [Parameter, Argument] : zip(S.Parameters, Arguments))
    if (Parameter.add(Argument))
      invalidate(S);
  // Its caller then needs no second pass for the result.
  if (S.Result.Held.empty() && S.IsStale && !S.IsRunning &&
      Running.size() < DepthLimit)
    run(S);
  return S;
}

Specialisation &World::enter(DefinitionId Id, ArrayRef<Type> Arguments,
                             const Hook *Protocol) {
  Specialisation &S = specialise(Id, Arguments, Protocol);
  if (S.Callers++ == 0 && S.IsStale)
    invalidate(S);
  return S;
}

Type World::withoutConstants(const Type &T) const {
  Type General;
  for (const Atom A : T)
    General.add(A.isPlain() && A.K != Kind::None &&
                        (A.K != Kind::Text || word(A) != "cpu")
                    ? Kind::Plain
                    : A);
  return General;
}

void World::settle() {
  for (; !Queue.empty(); Queue.pop_front()) {
    Specialisation &S = *Queue.front();
    S.IsQueued = false;
    if (S.IsStale && S.Callers)
      run(S);
  }
}

void World::forgetCalls() {
  for (Specialisation &S : Specialisations) {
    S.Facts = {};
    S.Callees.clear();
    S.Callers = 0;
    S.IsStale = true;
  }
}

void World::giveUpWaiting() {
  for (settle(); !Awaited.empty(); settle()) {
    std::vector<Slot *> Empty;
    copy_if(Awaited.takeVector(), std::back_inserter(Empty),
            [](const Slot *S) { return S->Held.empty(); });
    // What a function returns may yet follow from the others.
    const bool HasOthers =
        any_of(Empty, [](const Slot *S) { return !S->IsResult; });
    for (Slot *S : Empty)
      if (S->IsResult && HasOthers)
        Awaited.insert(S);
      else
        write(*S, Kind::Unknown);
  }
}

} // namespace tensorlife::python
