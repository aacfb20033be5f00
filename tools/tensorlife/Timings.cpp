//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads the clocks of this process and of its finished workers.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/Timings.h"
#include "llvm/Support/FormatVariadic.h"
#include <sys/resource.h>

using namespace llvm;
using namespace tensorlife;

Timings::Cost Timings::soFar() {
  Cost Total{std::chrono::steady_clock::now().time_since_epoch()};
  for (const auto Who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage Usage = {};
    getrusage(Who, &Usage);
    for (const timeval &Time : {Usage.ru_utime, Usage.ru_stime})
      Total.CPU += std::chrono::seconds(Time.tv_sec) +
                   std::chrono::microseconds(Time.tv_usec);
    Total.PeakKibibytes = std::max(Total.PeakKibibytes, Usage.ru_maxrss);
  }
  return Total;
}

void Timings::finish(StringRef Phase) {
  const Cost Now = soFar();
  Cost &Charged = Phases[Phase];
  Charged.Wall += Now.Wall - Last.Wall;
  Charged.CPU += Now.CPU - Last.CPU;
  Charged.PeakKibibytes = Now.PeakKibibytes;
  Last = Now;
}

void Timings::print(raw_ostream &OS) const {
  OS << formatv("{0,-12}{1,9}{2,9}  {3}\n", "phase", "wall s", "CPU s",
                "largest process so far");
  for (const auto &[Phase, Spent] : Phases)
    OS << formatv("{0,-12}{1,9:F2}{2,9:F2}  {3} MiB\n", Phase,
                  Spent.Wall.count(), Spent.CPU.count(),
                  Spent.PeakKibibytes / 1024);
}
