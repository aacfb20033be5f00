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
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;
using namespace tensorlife;

void RecordWriter::longNumber(uint64_t Value) {
  uint8_t Buffer[10];
  Bytes += toStringRef(ArrayRef(Buffer, encodeULEB128(Value, Buffer)));
}

uint64_t RecordReader::fail() {
  Failed = true;
  Rest = {};
  return 0;
}

uint64_t RecordReader::longNumber() {
  unsigned Length = 0;
  const char *Problem = nullptr;
  const uint64_t Number =
      decodeULEB128(Rest.bytes_begin(), &Length, Rest.bytes_end(), &Problem);
  Rest = Rest.substr(Length);
  return Problem || !Length ? fail() : Number;
}

/// Each item takes a byte at least, so noise cannot ask for much memory.
size_t RecordReader::length() {
  const uint64_t Length = number();
  return Length > Rest.size() ? fail() : Length;
}

void RecordReader::operator()(std::string &Text) {
  const size_t Length = length();
  Text = std::exchange(Rest, Rest.drop_front(Length)).take_front(Length);
}

std::string tensorlife::seal(std::string Bytes) {
  Bytes += Digest::of(Bytes).hex();
  return Bytes;
}

std::optional<StringRef> tensorlife::unseal(StringRef Sealed) {
  const StringRef Checksum = Sealed.take_back(2 * sizeof(Digest));
  const StringRef Bytes = Sealed.drop_back(Checksum.size());
  if (Checksum != Digest::of(Bytes).hex())
    return std::nullopt;
  return Bytes;
}
