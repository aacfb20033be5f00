//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Hashes bytes and files a block at a time.
///
//===----------------------------------------------------------------------===//

#include "support/Digest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"
#include <array>

using namespace llvm;
using namespace tensorlife;

static constexpr size_t BlockSize = size_t(1) << 17;

/// LLVM's XXH3 takes its input in one piece, so longer data is a chain of them.
static Digest extend(Digest Before, StringRef Block) {
  const XXH128_hash_t Own = xxh3_128bits(arrayRefFromStringRef(Block));
  const support::ulittle64_t Words[] = {
      support::ulittle64_t(Before.High), support::ulittle64_t(Before.Low),
      support::ulittle64_t(Own.high64), support::ulittle64_t(Own.low64)};
  const XXH128_hash_t Both =
      xxh3_128bits({reinterpret_cast<const uint8_t *>(Words), sizeof(Words)});
  return {Both.high64, Both.low64};
}

Digest Digest::of(StringRef Bytes) {
  Digest Result;
  for (; Bytes.size() >= BlockSize; Bytes = Bytes.drop_front(BlockSize))
    Result = extend(Result, Bytes.take_front(BlockSize));
  return extend(Result, Bytes);
}

static std::optional<Digest> digestToEnd(sys::fs::file_t File) {
  std::array<char, BlockSize> Block;
  Digest Result;
  for (size_t Filled = 0;;) {
    const std::optional<size_t> Read =
        expectedToOptional(sys::fs::readNativeFile(
            File, MutableArrayRef<char>(Block).slice(Filled)));
    if (!Read)
      return std::nullopt;
    Filled += *Read;
    if (*Read == 0)
      return extend(Result, {Block.data(), Filled});
    if (Filled == BlockSize)
      Result = extend(Result, {Block.data(), std::exchange(Filled, 0)});
  }
}

std::optional<Digest> Digest::ofFile(StringRef Path) {
  std::optional<sys::fs::file_t> File =
      expectedToOptional(sys::fs::openNativeFileForRead(Path));
  if (!File)
    return std::nullopt;
  const std::optional<Digest> Result = digestToEnd(*File);
  (void)sys::fs::closeFile(*File);
  return Result;
}

std::string Digest::hex() const {
  return utohexstr(High, /*LowerCase=*/true, /*Width=*/16) +
         utohexstr(Low, /*LowerCase=*/true, /*Width=*/16);
}
