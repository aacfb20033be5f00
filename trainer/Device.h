//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Choosing a device, and asking for its peak.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_DEVICE_H
#define TENSORLIFE_TRAINER_DEVICE_H

#include "Options.h"
#include "Processes.h"
#include "Torch.h"
#include <dlfcn.h>
#include <sys/resource.h>

#define TRAINER_HAS_DEVICE_STATS                                               \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 209)
#if TRAINER_HAS_DEVICE_STATS
#include <ATen/DeviceAccelerator.h>
#endif

namespace trainer {

/// Where a stage's activations live, and their type. Stages share the GPUs.
inline torch::TensorOptions chooseDevice(const Options &Chosen,
                                         const Stage &Own) {
  if (Chosen.Device == "cpu")
    return torch::device(torch::kCPU).dtype(torch::kFloat);
  // Linking it would cost every run on the CPU time and memory.
  if (!dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_GLOBAL))
    throw std::runtime_error(std::string("this libtorch has no CUDA: ") +
                             dlerror());
  if (!torch::cuda::is_available())
    throw std::runtime_error("--device cuda found no GPU");
  const auto Index = c10::DeviceIndex(Own.Index % torch::cuda::device_count());
  return torch::device({torch::kCUDA, Index}).dtype(torch::kHalf);
}

inline void printPeakMemory([[maybe_unused]] torch::Device Device,
                            const Stage &Own) {
  rusage Usage;
  getrusage(RUSAGE_SELF, &Usage);
  std::printf("stage %d  peak memory %.1f MiB resident\n", Own.Index,
              Usage.ru_maxrss / 1024.0);
#if TRAINER_HAS_DEVICE_STATS
  if (Device.is_cuda())
    std::printf("stage %d  peak memory %.1f MiB on %s\n", Own.Index,
                at::accelerator::getDeviceStats(Device.index())
                        .allocated_bytes[0]
                        .peak /
                    1048576.0,
                Device.str().c_str());
#endif
}

} // namespace trainer

#endif // TENSORLIFE_TRAINER_DEVICE_H
