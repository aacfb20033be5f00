//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds each file's layers in the cache, and builds the missing ones once.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/SharedHeaders.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"
#include <unistd.h>

using namespace llvm;
using namespace tensorlife;

struct SharedHeaders::Request {
  const Compilation *Job;
  const Survey *Needs;
  bool IsInFocus;
  Continuation Then;
  /// How many of the headers have a layer.
  unsigned Covered = 0;
};

static Digest layerKey(const Survey &Needs, unsigned Length) {
  return keyFor("layer", Needs.LibraryOptions,
                ArrayRef(Needs.Headers).take_front(Length).vec());
}

SharedHeaders::Prefix &SharedHeaders::prefix(const Survey &Needs,
                                             unsigned Length) {
  return Prefixes[layerKey(Needs, Length)];
}

void SharedHeaders::expect(const Survey &Needs) {
  for (unsigned Length = 1; Length <= Needs.Headers.size(); ++Length)
    ++prefix(Needs, Length).Users;
}

SharedHeaders::Prefix &SharedHeaders::lookUp(const Survey &Needs,
                                             unsigned Length) {
  Prefix &P = prefix(Needs, Length);
  if (P.State != Prefix::Unknown)
    return P;
  P.State = Length ? Prefix::Missing : Prefix::Ready;
  std::optional<HeaderLayer> Layer =
      Store.load<HeaderLayer>(layerKey(Needs, Length));
  if (!Layer || Layer->HeadersBelow >= Length)
    return P;

  const Prefix &Below = lookUp(Needs, Layer->HeadersBelow);
  if (Below.State != Prefix::Ready ||
      (!Below.Stack.empty() &&
       Layer->PathBelow != Store.pathOf(Below.Layer.Precompiled)) ||
      !Files.areCurrent(Layer->InputKey))
    return P;
  if (!Layer->Compiles) {
    P.State = Prefix::Unusable;
  } else if (Files.digestOf(Store.pathOf(Layer->Precompiled)) ==
             Layer->Precompiled) {
    P.State = Prefix::Ready;
    P.Layer = std::move(*Layer);
    P.Stack = Below.Stack;
    P.Stack.push_back(&P.Layer);
  }
  return P;
}

bool SharedHeaders::isWorthBuilding(const Request &Asked, unsigned Length) {
  const Survey &Needs = *Asked.Needs;
  const bool IsAll = Length == Needs.Headers.size();
  const unsigned Users = prefix(Needs, Length).Users;
  if (Users > 1 && (IsAll || prefix(Needs, Length + 1).Users < Users))
    return true;
  // The project's other files most likely share these beginnings.
  return Asked.IsInFocus && Needs.TorchHeaders &&
         (Length == 1 || Length == Needs.TorchHeaders || IsAll);
}

void SharedHeaders::provide(const Compilation &Job, const Survey &Needs,
                            bool IsInFocus, Continuation Then) {
  unsigned Covered = Needs.Headers.size();
  while (lookUp(Needs, Covered).State != Prefix::Ready)
    --Covered;
  // With libtorch in a layer, parsing the rest is cheaper than storing it.
  advance({&Job, &Needs, IsInFocus && !Covered, std::move(Then), Covered});
}

void SharedHeaders::advance(Request Asked) {
  const Survey &Needs = *Asked.Needs;
  for (unsigned Length = Asked.Covered + 1; Length <= Needs.Headers.size();
       ++Length) {
    Prefix &P = lookUp(Needs, Length);
    if (P.State == Prefix::Missing && MayBuild &&
        isWorthBuilding(Asked, Length))
      build(Asked, Length);
    if (P.State == Prefix::Unusable)
      break;
    if (P.State == Prefix::Ready)
      Asked.Covered = Length;
    if (P.State == Prefix::Building) {
      P.Waiting.emplace_back([this, Asked = std::move(Asked)]() mutable {
        advance(std::move(Asked));
      });
      return;
    }
  }
  Asked.Then(lookUp(Needs, Asked.Covered).Stack);
}

/// Clang ends the process if it cannot write its output. The files can do
/// without the layer, so that is no crash to report.
static void leaveQuietly(void *, const char *, bool) {
  sys::RunInterruptHandlers();
  _exit(1);
}

void SharedHeaders::build(const Request &Asked, unsigned Length) {
  const Survey &Needs = *Asked.Needs;
  Prefix &P = prefix(Needs, Length);
  P.State = Prefix::Building;
  P.Stack = lookUp(Needs, Asked.Covered).Stack;
  const ArrayRef<std::string> Headers =
      ArrayRef(Needs.Headers).take_front(Length).drop_front(Asked.Covered);

  Pool.addFirst(
      [this, &P, Headers, Job = Asked.Job] {
        install_fatal_error_handler(leaveQuietly);
        const std::optional<HeaderLayer> Layer =
            buildLayer(*Job, P.Stack, Headers, Store);
        return Layer ? encode(*Layer) : std::string();
      },
      [this, &P, Key = layerKey(Needs, Length)](Expected<std::string> Output) {
        std::optional<HeaderLayer> Layer = decode<HeaderLayer>(
            expectedToOptional(std::move(Output)).value_or(""));
        if (Layer) {
          Store.store(Key, *Layer);
          P.Layer = std::move(*Layer);
          P.Stack.push_back(&P.Layer);
        }
        P.State = P.Layer.Compiles ? Prefix::Ready : Prefix::Unusable;
        LayersBuilt += P.Layer.Compiles;
        Milliseconds += P.Layer.Milliseconds;
        for (auto &Resume : std::exchange(P.Waiting, {}))
          Resume();
      });
}
