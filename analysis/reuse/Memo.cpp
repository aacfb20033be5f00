//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The results of the last analysis, for the next one to take over.
///
//===----------------------------------------------------------------------===//

#include "analysis/reuse/Memo.h"

using namespace llvm;

namespace tensorlife {

namespace {

struct SavedMemo {
  StableNames Names;
  std::vector<Digest> Keys;
  std::vector<std::string> Results;
};

TENSORLIFE_FIELDS(SavedMemo, Names, Keys, Results)

} // namespace

Memo::Memo(const Program &P, StringRef Saved) : Names(StableNames::of(P)) {
  SavedMemo Old = decode<SavedMemo>(Saved).value_or(SavedMemo());
  Ids = Old.Names.to(Names);
  for (auto [Key, Result] : zip(Old.Keys, Old.Results))
    Earlier.emplace(Key, std::move(Result));
}

std::string Memo::save() const {
  SavedMemo All{Names, {}, {}};
  append_range(All.Keys, make_first_range(Current));
  append_range(All.Results, make_second_range(Current));
  return encode(All);
}

} // namespace tensorlife
