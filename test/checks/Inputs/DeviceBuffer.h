// An owner of raw device memory, for the checks' tests.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

struct DeviceBuffer {
  explicit DeviceBuffer(size_t bytes) : bytes(bytes) { cudaMalloc(&data, bytes); }
  DeviceBuffer(const DeviceBuffer &) = delete;
  ~DeviceBuffer() { cudaFree(data); }

  void *data = nullptr;
  size_t bytes;
};
