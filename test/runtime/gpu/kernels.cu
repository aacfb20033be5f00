// A kernel that reaches its input through a table of pointers, for ctypes.
#include <cstddef>
#include <cuda_runtime_api.h>

__global__ void gather(const float *const *Table, float *Out, size_t Count) {
  size_t Index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (Index < Count)
    Out[Index] = Table[0][Index];
}

// Runs on the default stream, and returns the launch's status.
extern "C" int copyThroughTable(const float *const *Table, float *Out,
                                size_t Count) {
  gather<<<(Count + 255) / 256, 256>>>(Table, Out, Count);
  return cudaGetLastError();
}
