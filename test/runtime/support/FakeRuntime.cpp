//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A test double of the CUDA runtime, enough for libtorch's CUDA allocator.
///
/// Like the real one, it gets the driver's functions through one dlsym, and can
/// be linked statically or dynamically. Kernels do nothing, so sizes are true
/// and values are not.
///
//===----------------------------------------------------------------------===//

#include <cstdlib>
#include <cstring>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <utility>

static thread_local cudaError_t LastError;
/// One capture at a time serves all streams.
static cudaStreamCaptureStatus Capture;
static unsigned long long CaptureId;
static bool HasShutDown;

/// Takes a literal, and asks the driver for each function once in a thread.
static void *functionOf(const char *Name) {
  using Finder = int(const char *, void **, int, unsigned long, void *);
  static auto *Find = reinterpret_cast<Finder *>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"));
  static thread_local std::pair<const char *, void *> Known[64];
  auto *Entry = Known;
  while (Entry->first && Entry->first != Name)
    ++Entry;
  if (!std::exchange(Entry->first, Name))
    Find(Name, &Entry->second, 12000, 0, nullptr);
  return Entry->second;
}

template <typename... Types>
static cudaError_t driver(const char *Name, Types... Arguments) {
  auto Result = reinterpret_cast<cudaError_t (*)(Types...)>(functionOf(Name))(
      Arguments...);
  if (Result != cudaSuccess)
    LastError = Result;
  return Result;
}

template <typename T, typename Value>
static cudaError_t give(T *Out, Value Given) {
  *Out = Given;
  return cudaSuccess;
}

template <typename... Types>
static cudaError_t allocate(const char *Name, void **Out, size_t Bytes,
                            Types... Rest) {
  // The real runtime has fetched this by the time it allocates.
  int Device;
  driver("cuCtxGetDevice", &Device);
  [[maybe_unused]] static int Once = atexit([] { HasShutDown = true; });
  return Bytes ? driver(Name, Out, Bytes, Rest...) : give(Out, nullptr);
}

static cudaError_t copy(void *To, const void *From, size_t Bytes,
                        cudaMemcpyKind Kind) {
  constexpr const char *Names[] = {"cuMemcpy", "cuMemcpyHtoD", "cuMemcpyDtoH",
                                   "cuMemcpyDtoD", "cuMemcpy"};
  return Bytes ? driver(Names[Kind], To, From, Bytes) : cudaSuccess;
}

static cudaError_t fill(void *To, int Value, size_t Bytes) {
  return driver("cuMemsetD8", To, static_cast<unsigned char>(Value), Bytes);
}

// The header declares these with C linkage.
cudaError_t cudaMalloc(void **Out, size_t Bytes) {
  return allocate("cuMemAlloc", Out, Bytes);
}
cudaError_t cudaMallocManaged(void **Out, size_t Bytes, unsigned Flags) {
  return allocate("cuMemAllocManaged", Out, Bytes, Flags);
}
cudaError_t cudaMallocAsync(void **Out, size_t Bytes, cudaStream_t Stream) {
  return allocate("cuMemAllocAsync", Out, Bytes, Stream);
}
cudaError_t cudaHostAlloc(void **Out, size_t Bytes, unsigned Flags) {
  return allocate("cuMemHostAlloc", Out, Bytes, Flags);
}
cudaError_t cudaMallocHost(void **Out, size_t Bytes) {
  return cudaHostAlloc(Out, Bytes, 0);
}
cudaError_t cudaMallocPitch(void **Out, size_t *Pitch, size_t Width,
                            size_t Height) {
  return driver("cuMemAllocPitch", Out, Pitch, Width, Height, 4U);
}
cudaError_t cudaMalloc3D(cudaPitchedPtr *Out, cudaExtent Size) {
  return cudaMallocPitch(&Out->ptr, &Out->pitch, Size.width,
                         Size.height * Size.depth);
}
cudaError_t cudaFree(void *Address) {
  if (HasShutDown)
    return cudaErrorCudartUnloading;
  return Address ? driver("cuMemFree", Address) : cudaSuccess;
}
cudaError_t cudaFreeAsync(void *Address, cudaStream_t Stream) {
  return driver("cuMemFreeAsync", Address, Stream);
}
cudaError_t cudaFreeHost(void *Address) {
  return driver("cuMemFreeHost", Address);
}
cudaError_t cudaMemcpy(void *To, const void *From, size_t Bytes,
                       cudaMemcpyKind Kind) {
  return copy(To, From, Bytes, Kind);
}
cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Bytes,
                            cudaMemcpyKind Kind, cudaStream_t) {
  return copy(To, From, Bytes, Kind);
}
cudaError_t cudaMemset(void *To, int Value, size_t Bytes) {
  return fill(To, Value, Bytes);
}
cudaError_t cudaMemsetAsync(void *To, int Value, size_t Bytes, cudaStream_t) {
  return fill(To, Value, Bytes);
}

cudaError_t cudaGetDeviceCount(int *Out) { return give(Out, 2); }
cudaError_t cudaGetDevice(int *Out) { return driver("cuCtxGetDevice", Out); }
cudaError_t cudaSetDevice(int Device) {
  return driver("fakeSetDevice", Device);
}
cudaError_t cudaMemGetInfo(size_t *Free, size_t *Total) {
  return driver("cuMemGetInfo", Free, Total);
}
cudaError_t cudaDriverGetVersion(int *Out) {
  return driver("cuDriverGetVersion", Out);
}
cudaError_t cudaDeviceReset() {
  int Device;
  cudaGetDevice(&Device);
  return driver("cuDevicePrimaryCtxReset", Device);
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Out, int) {
  *Out = {};
  strcpy(Out->name, "test double");
  Out->major = 8;
  Out->warpSize = 32;
  Out->multiProcessorCount = 4;
  Out->maxThreadsPerBlock = Out->maxThreadsPerMultiProcessor = 1024;
  for (int Axis = 0; Axis < 3; ++Axis) {
    Out->maxThreadsDim[Axis] = 1024;
    Out->maxGridSize[Axis] = 65535;
  }
  size_t Free;
  return cudaMemGetInfo(&Free, &Out->totalGlobalMem);
}
cudaError_t cudaGetLastError() { return std::exchange(LastError, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return LastError; }

cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t,
                             cudaStream_t) {
  return cudaSuccess;
}
// nvcc 13 launches through these.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t, void *) {
  return 0;
}
extern "C" cudaError_t __cudaPopCallConfiguration(dim3 *, dim3 *, size_t *,
                                                  void *) {
  return cudaSuccess;
}
extern "C" cudaError_t __cudaGetKernel(cudaKernel_t *Out, const void *) {
  return give(Out, nullptr);
}
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **,
                                          size_t, cudaStream_t) {
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
  return cudaSuccess;
}
cudaError_t cudaStreamBeginCapture(cudaStream_t Stream,
                                   cudaStreamCaptureMode Mode) {
  Capture = cudaStreamCaptureStatusActive;
  ++CaptureId;
  return driver("cuStreamBeginCapture", Stream, Mode);
}
cudaError_t cudaStreamEndCapture(cudaStream_t Stream, cudaGraph_t *Out) {
  Capture = cudaStreamCaptureStatusNone;
  return driver("cuStreamEndCapture", Stream, Out);
}
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *Out) {
  return give(Out, Capture);
}
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus *Out,
                                     unsigned long long *Id, cudaGraph_t *,
                                     const cudaGraphNode_t **,
                                     const cudaGraphEdgeData **, size_t *) {
  if (Id)
    *Id = CaptureId;
  return give(Out, Capture);
}
cudaError_t cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t *, size_t *Count) {
  return give(Count, 1);
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *Out,
                                          cudaGraph_t Graph,
                                          unsigned long long) {
  return give(Out, reinterpret_cast<cudaGraphExec_t>(Graph));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t) {
  return cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t) { return cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return cudaSuccess; }
// A handle starts with the size of the other process's block.
cudaError_t cudaIpcOpenMemHandle(void **Out, cudaIpcMemHandle_t Handle,
                                 unsigned) {
  size_t Bytes;
  memcpy(&Bytes, &Handle, sizeof(Bytes));
  return driver("cuIpcOpenMemHandle", Out, Bytes);
}
cudaError_t cudaIpcCloseMemHandle(void *Address) {
  return driver("cuIpcCloseMemHandle", Address);
}
cudaError_t cudaDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  *Least = 0;
  return give(Greatest, -1);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *Out, unsigned, int) {
  return give(Out, reinterpret_cast<cudaStream_t>(new char));
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) {
  return cudaSuccess;
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Out, unsigned) {
  return give(Out, nullptr);
}
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t, cudaStream_t, unsigned) {
  return cudaSuccess;
}
cudaError_t cudaEventCreate(cudaEvent_t *Out) { return give(Out, nullptr); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
// So cuDNN's search ends with its last algorithm.
cudaError_t cudaEventElapsedTime(float *Out, cudaEvent_t, cudaEvent_t) {
  static float Milliseconds = 1000;
  return give(Out, Milliseconds *= 0.9F);
}
cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *Out, int) {
  return give(Out, nullptr);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) {
  return cudaSuccess;
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Out, const void *) {
  return give(Out, cudaPointerAttributes());
}
