// Measures the most tensor memory that a function holds at once.
#pragma once

#include <c10/util/ThreadLocalDebugInfo.h>
#include <torch/torch.h>

#include <algorithm>
#include <cstdio>
#include <memory>

// Hears of each allocation and release that c10 makes on this thread.
struct PeakMeter : c10::MemoryReportingInfoBase {
  bool memoryProfilingEnabled() const override { return true; }
  void reportMemoryUsage(void *, int64_t Change, size_t, size_t,
                         c10::Device) override {
    Held += Change;
    Peak = std::max(Peak, Held);
  }

  int64_t Held = 0, Peak = 0;
};

// Prints "NAME RESULT PEAK-BYTES". The result of a run that throws is "threw".
template <typename Function> void measure(const char *Name, Function Run) {
  torch::set_num_threads(1);
  torch::manual_seed(0);
  const auto Meter = std::make_shared<PeakMeter>();
  const c10::DebugInfoGuard Guard(c10::DebugInfoKind::PROFILER_STATE, Meter);
  try {
    const double Result = Run();
    std::printf("%s %a ", Name, Result);
  } catch (const std::exception &) {
    std::printf("%s threw ", Name);
  }
  std::printf("%lld\n", static_cast<long long>(Meter->Peak));
}
