//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Loads and identifies a unit's facts.
///
//===----------------------------------------------------------------------===//

#include "frontend/UnitFacts.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tensorlife;

std::optional<UnitFacts> UnitFacts::loadCurrent(Digest Key, const Cache &Store,
                                                Disk &Files) {
  std::optional<UnitFacts> Unit = Store.load<UnitFacts>(Key);
  if (!Unit ||
      !all_of(Unit->InputKeys, [&](Digest In) { return Files.areCurrent(In); }))
    return std::nullopt;
  // A link may now lead to another file with the same text.
  for (const UnitSource &Source : Unit->Sources)
    if (Files.digestOf(Source.Path) != Source.Content ||
        (Source.Name != Source.Path &&
         !sys::fs::equivalent(Source.Name, Source.Path)))
      return std::nullopt;
  return Unit;
}

const UnitSource *UnitFacts::findSource(StringRef Path) const {
  const auto Found = partition_point(
      Sources, [&](const UnitSource &Source) { return Source.Path < Path; });
  return Found != Sources.end() && Found->Path == Path ? &*Found : nullptr;
}

Digest UnitFacts::digest() const {
  RecordWriter Writer;
  Writer.write(State, MainFile, Digest::of(Facts));
  for (const UnitSource &Source : Sources)
    Writer.write(Source.Path, Source.Content);
  return Digest::of(Writer.Bytes);
}
