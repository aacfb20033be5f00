//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// libFuzzer's entry point for the trace reader and all that follows it.
///
//===----------------------------------------------------------------------===//

#include "test/runtime/unit/Exercise.h"
#include <cstring>

using namespace tensorlife::format;

/// Or hardly any change would get past the checksums.
static void repairChecksums(std::string &Bytes) {
  Header Head;
  if (Bytes.size() < HeaderBytes)
    return;
  memcpy(&Head, Bytes.data(), sizeof(Head));
  Head.IdentityChecksum = checksum(&Head.Id, sizeof(Head.Id));
  memcpy(Bytes.data(), &Head, sizeof(Head));

  RecordHeader Start;
  size_t End = HeaderBytes +
               std::min(Head.Done.CatalogBytes, Bytes.size() - HeaderBytes);
  for (size_t At = HeaderBytes; At + sizeof(Start) <= End;
       At += sizeof(Start) + Start.Bytes) {
    memcpy(&Start, &Bytes[At], sizeof(Start));
    size_t Payload = At + sizeof(Start);
    Start.Checksum =
        checksum(&Bytes[Payload], std::min<size_t>(Start.Bytes, End - Payload));
    memcpy(&Bytes[At], &Start, sizeof(Start));
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  std::string Bytes(Data, Size);
  repairChecksums(Bytes);
  tensorlife::trace::exercise(Bytes);
  return 0;
}
