//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A test double of libcuda.so.1, whose two devices hand out host memory.
///
/// FAKE_CUDA_BYTES sets the size of each. It follows the documented results for
/// bad pointers, and never uses an address twice unless FAKE_CUDA_REUSE is set.
/// FAKE_CUDA_LOG shows who asks for its functions.
///
//===----------------------------------------------------------------------===//

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <string_view>
#include <sys/mman.h>

namespace {

constexpr int Pinned = -1;

struct Allocation {
  size_t Bytes;
  int Device;
  bool IsAsync;
};

struct Machine {
  std::mutex Lock;
  std::map<char *, Allocation> Live;
  std::map<int, size_t> Used;
  /// Freed device memory by its size, to be handed out again.
  std::multimap<size_t, void *> Spare;
  size_t Capacity = getenv("FAKE_CUDA_BYTES")
                        ? strtoull(getenv("FAKE_CUDA_BYTES"), nullptr, 0)
                        : size_t(1) << 30;
};

} // namespace

static thread_local int CurrentDevice;

/// It is never destroyed, since destructors free memory.
static Machine &machine() {
  static auto *The = new Machine;
  return *The;
}

static void *map(size_t Bytes, size_t Alignment) {
  size_t Size = (Bytes + 4095) / 4096 * 4096, Slack = Alignment - 4096;
  auto *Start = static_cast<char *>(
      mmap(nullptr, Size + Slack, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  size_t Before = -reinterpret_cast<uintptr_t>(Start) % Alignment;
  munmap(Start, Before);
  munmap(Start + Before + Size, Slack - Before);
  return Start + Before;
}

static CUresult allocate(void **Out, size_t Bytes, int Device,
                         bool IsAsync = false) {
  std::lock_guard Guard(machine().Lock);
  if (!Out || !Bytes)
    return CUDA_ERROR_INVALID_VALUE;
  if (Bytes > machine().Capacity - machine().Used[Device])
    return CUDA_ERROR_OUT_OF_MEMORY;
  if (Device == Pinned)
    *Out = map(Bytes, 4096);
  else if (auto Old = machine().Spare.extract(Bytes))
    *Out = Old.mapped();
  else
    *Out = map(Bytes, 2 << 20);
  machine().Used[Device] += Bytes;
  machine().Live[static_cast<char *>(*Out)] = {Bytes, Device, IsAsync};
  return CUDA_SUCCESS;
}

static CUresult release(void *Address, bool IsPinned) {
  std::lock_guard Guard(machine().Lock);
  auto Found = machine().Live.find(static_cast<char *>(Address));
  if (Found == machine().Live.end() ||
      IsPinned != (Found->second.Device == Pinned))
    return CUDA_ERROR_INVALID_VALUE;
  if (!IsPinned && getenv("FAKE_CUDA_REUSE"))
    machine().Spare.emplace(Found->second.Bytes, Address);
  if (IsPinned)
    munmap(Address, Found->second.Bytes);
  else
    madvise(Address, Found->second.Bytes, MADV_DONTNEED);
  machine().Used[Found->second.Device] -= Found->second.Bytes;
  machine().Live.erase(Found);
  return CUDA_SUCCESS;
}

static bool isLive(void *Address, size_t Bytes) {
  std::lock_guard Guard(machine().Lock);
  auto *Begin = static_cast<char *>(Address);
  auto Next = machine().Live.upper_bound(Begin);
  if (Next == machine().Live.begin())
    return false;
  auto [Start, Block] = *std::prev(Next);
  return Begin + Bytes <= Start + Block.Bytes;
}

static CUresult copy(void *To, bool ToDevice, void *From, bool FromDevice,
                     size_t Bytes) {
  if ((ToDevice && !isLive(To, Bytes)) || (FromDevice && !isLive(From, Bytes)))
    return CUDA_ERROR_INVALID_VALUE;
  memmove(To, From, Bytes);
  return CUDA_SUCCESS;
}

static CUresult reset(int Device) {
  for (auto [Address, Block] : std::map(machine().Live))
    if (!Block.IsAsync && (Block.Device == Device || Block.Device == Pinned))
      release(Address, Block.Device == Pinned);
  return CUDA_SUCCESS;
}

template <typename Lambda> static void *entry(Lambda Function) {
  return reinterpret_cast<void *>(+Function);
}

CUresult cuGetProcAddress(const char *Name, void **Out, int, cuuint64_t,
                          CUdriverProcAddressQueryResult *Status) {
  static const auto &Entries = *new std::map<std::string_view, void *>{
      {"cuGetProcAddress", reinterpret_cast<void *>(cuGetProcAddress)},
      {"cuDriverGetVersion",
       entry([](int *Out) { return *Out = CUDA_VERSION, CUDA_SUCCESS; })},
      {"cuCtxGetDevice",
       entry([](int *Out) { return *Out = CurrentDevice, CUDA_SUCCESS; })},
      {"fakeSetDevice",
       entry([](int Device) { return CurrentDevice = Device, CUDA_SUCCESS; })},
      {"cuMemGetInfo", entry([](size_t *Free, size_t *Total) {
         std::lock_guard Guard(machine().Lock);
         *Total = machine().Capacity;
         *Free = *Total - machine().Used[CurrentDevice];
         return CUDA_SUCCESS;
       })},
      {"cuMemAlloc", entry([](void **Out, size_t Bytes) {
         return allocate(Out, Bytes, CurrentDevice);
       })},
      {"cuMemAllocManaged", entry([](void **Out, size_t Bytes, unsigned) {
         return allocate(Out, Bytes, CurrentDevice);
       })},
      {"cuMemAllocAsync", entry([](void **Out, size_t Bytes, CUstream) {
         return allocate(Out, Bytes, CurrentDevice, /*IsAsync=*/true);
       })},
      {"cuMemAllocPitch", entry([](void **Out, size_t *Pitch, size_t Width,
                                   size_t Height, unsigned) {
         *Pitch = (Width + 511) / 512 * 512;
         return allocate(Out, *Pitch * Height, CurrentDevice);
       })},
      {"cuMemHostAlloc", entry([](void **Out, size_t Bytes, unsigned) {
         return allocate(Out, Bytes, Pinned);
       })},
      {"cuMemFree",
       entry([](void *Address) { return release(Address, false); })},
      {"cuMemFreeAsync",
       entry([](void *Address, CUstream) { return release(Address, false); })},
      {"cuMemFreeHost",
       entry([](void *Address) { return release(Address, true); })},
      {"cuDevicePrimaryCtxReset",
       entry([](int Device) { return reset(Device); })},
      {"cuIpcOpenMemHandle", entry([](void **Out, size_t Bytes) {
         return allocate(Out, Bytes, CurrentDevice);
       })},
      {"cuIpcCloseMemHandle",
       entry([](void *Address) { return release(Address, false); })},
      {"cuStreamBeginCapture",
       entry([](CUstream, int) { return CUDA_SUCCESS; })},
      {"cuStreamEndCapture", entry([](CUstream, void **Graph) {
         return *Graph = &machine(), CUDA_SUCCESS;
       })},
      {"cuLaunchKernelEx",
       entry([](void *, void *, void **, void **) { return CUDA_SUCCESS; })},
      {"cuMemcpy", entry([](void *To, void *From, size_t Bytes) {
         return copy(To, false, From, false, Bytes);
       })},
      {"cuMemcpyHtoD", entry([](void *To, void *From, size_t Bytes) {
         return copy(To, true, From, false, Bytes);
       })},
      {"cuMemcpyDtoH", entry([](void *To, void *From, size_t Bytes) {
         return copy(To, false, From, true, Bytes);
       })},
      {"cuMemcpyDtoD", entry([](void *To, void *From, size_t Bytes) {
         return copy(To, true, From, true, Bytes);
       })},
      {"cuMemsetD8", entry([](void *To, unsigned char Value, size_t Bytes) {
         return isLive(To, Bytes) ? (memset(To, Value, Bytes), CUDA_SUCCESS)
                                  : CUDA_ERROR_INVALID_VALUE;
       })}};
  if (Dl_info Caller;
      getenv("FAKE_CUDA_LOG") && dladdr(__builtin_return_address(0), &Caller))
    fprintf(stderr, "%s is requested by %s\n", Name, Caller.dli_fname);
  auto Found = Entries.find(Name);
  *Out = Found == Entries.end() ? nullptr : Found->second;
  if (Status)
    *Status = *Out ? CU_GET_PROC_ADDRESS_SUCCESS
                   : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

// A program may be linked against these.
CUresult cuMemAlloc(CUdeviceptr *Out, size_t Bytes) {
  return allocate(reinterpret_cast<void **>(Out), Bytes, CurrentDevice);
}

CUresult cuMemFree(CUdeviceptr Address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return release(reinterpret_cast<void *>(Address), false);
}

CUresult cuPointerGetAttribute(void *Out, CUpointer_attribute Attribute,
                               CUdeviceptr Address) {
  if (Attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      !isLive(reinterpret_cast<void *>(Address), 1))
    return CUDA_ERROR_INVALID_VALUE;
  *static_cast<unsigned *>(Out) = CU_MEMORYTYPE_DEVICE;
  return CUDA_SUCCESS;
}

// libtorch looks these up by name.
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned *Flags, int *Active) {
  *Flags = 0;
  *Active = 1;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *Out) {
  *Out = reinterpret_cast<CUcontext>(&machine());
  return CUDA_SUCCESS;
}
