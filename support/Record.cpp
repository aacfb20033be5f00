//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Guards records against truncation and damage.
///
//===----------------------------------------------------------------------===//

#include "support/Record.h"

using namespace llvm;
using namespace tensorlife;

StringRef RecordReader::take(uint64_t Size) {
  RanOut |= Size > Rest.size();
  const StringRef Taken = Rest.take_front(Size);
  Rest = Rest.substr(Size);
  return Taken;
}

std::string tensorlife::seal(std::string Bytes) {
  Bytes += encode(Digest::of(Bytes));
  return Bytes;
}

std::optional<StringRef> tensorlife::unseal(StringRef Sealed) {
  const StringRef Checksum = Sealed.take_back(sizeof(Digest));
  const StringRef Bytes = Sealed.drop_back(Checksum.size());
  if (decode<Digest>(Checksum) != Digest::of(Bytes))
    return std::nullopt;
  return Bytes;
}
