//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares recorded inputs with the files.
///
//===----------------------------------------------------------------------===//

#include "support/Disk.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tensorlife;

Disk::Disk(const Cache &Store, Drafts Given)
    : Store(Store), Edited(std::move(Given)) {
  // In LLVM 19 a structured binding would copy the text.
  for (const auto &Entry : Edited) {
    const StringRef Path = Entry.first(), Draft = Entry.second;
    Texts[Path] = {MemoryBuffer::getMemBuffer(Draft), Digest::of(Draft)};
    Digests[Path] = Texts[Path].Content;
  }
}

std::optional<Digest> Disk::digestOf(StringRef Path) {
  const auto [Known, IsNew] = Digests.try_emplace(Path);
  if (IsNew)
    Known->second = Digest::ofFile(Path);
  return Known->second;
}

std::optional<StringRef> Disk::textOf(StringRef Path, Digest Content) {
  Text &Known = Texts[Path];
  if (!Known.Buffer) {
    // A mapped file would change under us when the user saves it.
    ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(
        Path, /*IsText=*/false, /*RequiresNullTerminator=*/true,
        /*IsVolatile=*/true);
    if (!File)
      return std::nullopt;
    Known.Buffer = std::move(*File);
    Known.Content = Digest::of(Known.Buffer->getBuffer());
  }
  if (Known.Content != Content)
    return std::nullopt;
  return Known.Buffer->getBuffer();
}

bool Disk::isCurrent(const Input &In) {
  if (In.State == Input::Read)
    return digestOf(In.Path) == In.Content;
  const auto [Known, IsNew] = Existence.try_emplace(In.Path);
  if (IsNew)
    Known->second = sys::fs::exists(In.Path);
  return Known->second == (In.State == Input::Present);
}

bool Disk::areCurrent(Digest Key) {
  const auto [Known, IsNew] = Verdicts.try_emplace(Key);
  if (IsNew)
    if (const std::optional<Inputs> All = Store.load<Inputs>(Key))
      Known->second =
          all_of(*All, [&](const Input &In) { return isCurrent(In); });
  return Known->second;
}
