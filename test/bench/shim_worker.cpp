//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Does one turn of shim_cost.py for each line of input, and prints its CPU
/// time. The argument is the number of tensors in a turn.
///
//===----------------------------------------------------------------------===//

#include <ATen/ops/empty.h>
#include <cstdio>
#include <cstdlib>
#include <ctime>

/// With libtorch's own, the stack has about 40 frames.
[[gnu::noinline]] static void allocate(long Count, int Depth) {
  if (Depth)
    allocate(Count, Depth - 1);
  else
    for (long I = 0; I < Count; ++I)
      at::empty({256});
  __asm__ volatile(""); // No tail call.
}

int main(int, char **Argv) {
  while (getchar() != EOF) {
    clock_t Begin = clock();
    allocate(strtol(Argv[1], nullptr, 10), 25);
    printf("seconds %f\n", double(clock() - Begin) / CLOCKS_PER_SEC);
    fflush(stdout);
  }
}
