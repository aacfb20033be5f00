//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows the broken lines of a buffer from edit to edit.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/StandIn.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tensorlife::server {

/// A larger change was not typed, and is analysed as it is.
static constexpr size_t PatchLineLimit = 20;

std::pair<size_t, size_t> commonLines(StringRef Old, StringRef New) {
  size_t Head = 0, Tail = 0;
  const size_t Shorter = std::min(Old.size(), New.size());
  while (Head < Shorter && Old[Head] == New[Head])
    ++Head;
  Head = Old.take_front(Head).find_last_of("\r\n") + 1;
  Old = Old.drop_front(Head);
  New = New.drop_front(Head);

  while (Head + Tail < Shorter &&
         Old.drop_back(Tail).back() == New.drop_back(Tail).back())
    ++Tail;
  auto StartsLine = [&](StringRef Text) {
    Text = Text.drop_back(Tail);
    return Text.empty() || Text.back() == '\n' || Text.back() == '\r';
  };
  while (Tail && !(StartsLine(Old) && StartsLine(New)))
    --Tail;
  return {Head, Tail};
}

/// The bytes of \p Buffer in a range that holds \p Patches, with those undone.
static std::string restore(StringRef Buffer, size_t Begin, size_t End,
                           ArrayRef<StandIn::Patch> Patches) {
  std::string Text;
  for (const StandIn::Patch &P : Patches) {
    Text += Buffer.slice(Begin, P.Begin);
    Text += P.Original;
    Begin = P.End;
  }
  Text += Buffer.slice(Begin, End);
  return Text;
}

std::string StandIn::text() const {
  return restore(Buffer, 0, Buffer.size(), Patches);
}

/// Takes \p Edited as the buffer, and leaves \c text as it is. Returns the
/// number of the patch that does so.
size_t StandIn::addPatchFor(StringRef Edited) {
  const auto [Head, Tail] = commonLines(Buffer, Edited);
  size_t Begin = Head, End = Buffer.size() - Tail;
  const auto First =
      partition_point(Patches, [&](const Patch &P) { return P.End < Begin; });
  const auto Last =
      partition_point(Patches, [&](const Patch &P) { return P.Begin <= End; });
  if (First != Last) {
    Begin = std::min(Begin, First->Begin);
    End = std::max(End, std::prev(Last)->End);
  }

  const size_t Number = First - Patches.begin();
  auto Moved = [&](size_t At) { return At + Edited.size() - Buffer.size(); };
  Patch Merged{Begin, Moved(End),
               restore(Buffer, Begin, End,
                       ArrayRef(Patches).slice(Number, Last - First))};
  for (Patch &Later : make_range(Last, Patches.end()))
    std::tie(Later.Begin, Later.End) =
        std::pair(Moved(Later.Begin), Moved(Later.End));
  Patches.insert(Patches.erase(First, Last), std::move(Merged));
  Buffer = Edited;
  return Number;
}

void StandIn::update(StringRef Edited, function_ref<bool(StringRef)> Parses) {
  if (Edited == Buffer)
    return;
  const size_t Number = addPatchFor(Edited);
  const Patch Latest = Patches[Number];
  Patches.erase(Patches.begin() + Number);
  // The edit may have mended another line, as a closing bracket does.
  if (!Patches.empty() && Parses(Buffer))
    return Patches.clear();
  if (Parses(text()))
    return;

  Patches.insert(Patches.begin() + Number, Latest);
  if (Edited.slice(Latest.Begin, Latest.End).count('\n') > PatchLineLimit ||
      StringRef(Latest.Original).count('\n') > PatchLineLimit ||
      !Parses(text()))
    Patches.clear();
}

std::optional<size_t> StandIn::find(size_t Offset, size_t Length) const {
  for (const Patch &P : Patches) {
    if (Offset + Length <= P.Begin)
      break;
    if (Offset < P.Begin + P.Original.size())
      return std::nullopt;
    Offset = Offset - P.Original.size() + (P.End - P.Begin);
  }
  return Offset;
}

} // namespace tensorlife::server
