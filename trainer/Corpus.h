//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Cuts a text into the segments of truncated backpropagation.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_CORPUS_H
#define TENSORLIFE_TRAINER_CORPUS_H

#include "Options.h"
#include "Torch.h"

namespace trainer {

/// Reads \p Text as a ring, at Batch evenly spaced places at once. A segment is
/// [Length + 1, Batch] bytes on the host, and starts with the last row of the
/// one before, since each row is the target of the row above it.
inline std::vector<torch::Tensor> cutSegments(std::string_view Text,
                                              const Options &Chosen,
                                              int64_t First, int64_t Count) {
  const int64_t Size = Text.size(), Rows = Count * Chosen.Length + 1;
  const torch::Tensor Sequence =
      torch::empty({Rows, Chosen.Batch}, torch::kByte);
  auto Bytes = Sequence.accessor<uint8_t, 2>();
  for (int64_t Column = 0; Column < Chosen.Batch; ++Column) {
    const int64_t Start = Column * Size / Chosen.Batch + First * Chosen.Length;
    for (int64_t Row = 0; Row < Rows; ++Row)
      Bytes[Row][Column] = Text[(Start + Row) % Size];
  }

  std::vector<torch::Tensor> Segments;
  Segments.reserve(Count);
  for (int64_t I = 0; I < Count; ++I)
    Segments.push_back(
        Sequence.narrow(0, I * Chosen.Length, Chosen.Length + 1));
  return Segments;
}

} // namespace trainer

#endif // TENSORLIFE_TRAINER_CORPUS_H
