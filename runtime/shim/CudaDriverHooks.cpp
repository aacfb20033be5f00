//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for the driver's functions that the CUDA runtime allocates, frees
/// and copies with, and for those that a program calls itself.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/CudaDriverHooks.h"
#include "runtime/shim/Containers.h"
#include "runtime/shim/CudaCalls.h"
#include "runtime/shim/CudaLateFrees.h"
#include "runtime/shim/Hook.h"
#include "runtime/shim/Loader.h"
#include <string_view>
#include <type_traits>

using namespace tensorlife::shim;
using cuda::Side;
using tensorlife::format::Source;

/// The signatures below hold from the first of these driver interfaces to the
/// second. Others are left alone.
constexpr int OldestInterface = 3020, NewestInterface = 13999;

static std::atomic<int (*)(int *)> GetDevice;

static int currentDevice() {
  int Device = 0;
  auto *Get = GetDevice.load();
  if (!Get)
    Get = hidden<int(int *)>("cuCtxGetDevice");
  if (Get)
    Get(&Device);
  return Device;
}

namespace {

struct Allocation {};

/// Each rule takes the function's name, the real call and its arguments.
template <Source From> struct Allocates : Allocation {
  template <typename Call, typename... Rest>
  static int apply(const char *, Call Real, void **Out, size_t Bytes, Rest...) {
    return cuda::allocate(
        From, Out, [=](bool) { return Bytes; }, currentDevice, Real);
  }
};

struct AllocatesPitched : Allocation {
  template <typename Call>
  static int apply(const char *, Call Real, void **Out, size_t *Pitch,
                   size_t Width, size_t Height, unsigned) {
    return cuda::allocate(
        Source::Pitched, Out,
        [=](bool Worked) { return (Worked ? *Pitch : Width) * Height; },
        currentDevice, Real);
  }
};

template <Side Where> struct Frees {
  template <typename Call, typename... Rest>
  static int apply(const char *Name, Call Real, void *Address, Rest...) {
    return cuda::release(Name, Address, Where, Real);
  }
};

template <Side FromSide, Side ToSide> struct Copies {
  template <typename Call, typename... Rest>
  static int apply(const char *Name, Call Real, void *To, void *From,
                   size_t Bytes, Rest...) {
    return cuda::access(
        Name, {{To, Bytes, ToSide, false}, {From, Bytes, FromSide, true}},
        Real);
  }
};

struct Sets {
  template <typename Call, typename... Rest>
  static int apply(const char *Name, Call Real, void *To, unsigned char,
                   size_t Bytes, Rest...) {
    return cuda::access(Name, {{To, Bytes, Side::Unknown, false}}, Real);
  }
};

struct Resets {
  template <typename Call>
  static int apply(const char *, Call Real, int Device) {
    return cuda::reset(Device, Real);
  }
};

struct Launches {
  template <typename Call, typename... Rest>
  static int apply(const char *, Call Real, Rest...) {
    cuda::recordLaunch();
    return Real();
  }
};

template <bool Begins> struct Captures {
  template <typename Call, typename... Rest>
  static int apply(const char *, Call Real, Rest...) {
    return cuda::capture(Begins, Real);
  }
};

struct FindsFunctions {
  template <typename Call>
  static int apply(const char *, Call Real, const char *Name, void **Out,
                   int Interface, uint64_t, void *);
};

/// The hooks for one function. The driver has several under each name, for
/// different interfaces and default streams, and each needs a hook of its own.
template <typename Rule, typename... Types> class Hooks {
public:
  /// Returns \p Real if all hooks are taken.
  static void *wrap(const char *FunctionName, void *Real) {
    Name = FunctionName;
    Function *Entries[] = {hook<0>, hook<1>, hook<2>, hook<3>};
    for (Function *Entry : Entries)
      if (Real == reinterpret_cast<void *>(Entry))
        return Real;
    for (size_t I = 0; I < std::size(Reals); ++I) {
      void *Present = nullptr;
      if (Reals[I].compare_exchange_strong(Present, Real) || Present == Real)
        return reinterpret_cast<void *>(Entries[I]);
    }
    return Real;
  }

private:
  using Function = int(Types...);

  template <size_t I> static int hook(Types... Arguments) {
    auto *Real = reinterpret_cast<Function *>(Reals[I].load());
    int Result =
        Rule::apply(Name, [=] { return Real(Arguments...); }, Arguments...);
    // A shared runtime's own functions have hooks, which see every free.
    if (std::is_base_of_v<Allocation, Rule> && Result == cuda::Success &&
        !ThisThread.CudaDepth)
      cuda::excuseLateFrees(__builtin_return_address(0));
    return Result;
  }

  static inline std::atomic<const char *> Name;
  static inline std::atomic<void *> Reals[4];
};

} // namespace

using ProcAddressHooks =
    Hooks<FindsFunctions, const char *, void **, int, uint64_t, void *>;
template <Side From, Side To, typename... Rest>
using CopyHooks = Hooks<Copies<From, To>, void *, void *, size_t, Rest...>;
template <Source From, typename... Rest>
using AllocationHooks = Hooks<Allocates<From>, void **, size_t, Rest...>;
using Stream = void *;

constexpr struct {
  const char *Name;
  void *(*Wrap)(const char *, void *);
  int Oldest = OldestInterface;
} Hooked[] = {
    {"cuGetProcAddress", ProcAddressHooks::wrap},
    {"cuMemAlloc", AllocationHooks<Source::Plain>::wrap},
    {"cuMemAllocManaged", AllocationHooks<Source::Managed, unsigned>::wrap},
    {"cuMemAllocAsync", AllocationHooks<Source::Async, Stream>::wrap},
    {"cuMemAllocFromPoolAsync",
     AllocationHooks<Source::Async, void *, Stream>::wrap},
    {"cuMemAllocHost", AllocationHooks<Source::Pinned>::wrap},
    {"cuMemHostAlloc", AllocationHooks<Source::Pinned, unsigned>::wrap, 2020},
    {"cuMemAllocPitch", Hooks<AllocatesPitched, void **, size_t *, size_t,
                              size_t, unsigned>::wrap},
    {"cuMemFree", Hooks<Frees<Side::Device>, void *>::wrap},
    {"cuMemFreeAsync", Hooks<Frees<Side::Device>, void *, Stream>::wrap},
    {"cuMemFreeHost", Hooks<Frees<Side::Host>, void *>::wrap, 2000},
    {"cuDevicePrimaryCtxReset", Hooks<Resets, int>::wrap},
    {"cuStreamBeginCapture", Hooks<Captures<true>, Stream, int>::wrap, 10010},
    {"cuStreamBeginCaptureToGraph",
     Hooks<Captures<true>, Stream, void *, void *, void *, size_t, int>::wrap},
    {"cuStreamEndCapture", Hooks<Captures<false>, Stream, void **>::wrap},
    {"cuLaunchKernel",
     Hooks<Launches, void *, unsigned, unsigned, unsigned, unsigned, unsigned,
           unsigned, unsigned, Stream, void **, void **>::wrap},
    {"cuLaunchKernelEx",
     Hooks<Launches, void *, void *, void **, void **>::wrap},
    {"cuMemcpy", CopyHooks<Side::Unknown, Side::Unknown>::wrap},
    {"cuMemcpyAsync", CopyHooks<Side::Unknown, Side::Unknown, Stream>::wrap},
    {"cuMemcpyHtoD", CopyHooks<Side::Host, Side::Device>::wrap},
    {"cuMemcpyHtoDAsync", CopyHooks<Side::Host, Side::Device, Stream>::wrap},
    {"cuMemcpyDtoH", CopyHooks<Side::Device, Side::Host>::wrap},
    {"cuMemcpyDtoHAsync", CopyHooks<Side::Device, Side::Host, Stream>::wrap},
    {"cuMemcpyDtoD", CopyHooks<Side::Device, Side::Device>::wrap},
    {"cuMemcpyDtoDAsync", CopyHooks<Side::Device, Side::Device, Stream>::wrap},
    {"cuMemsetD8", Hooks<Sets, void *, unsigned char, size_t>::wrap},
    {"cuMemsetD8Async",
     Hooks<Sets, void *, unsigned char, size_t, Stream>::wrap}};

template <typename Call>
int FindsFunctions::apply(const char *, Call Real, const char *Name, void **Out,
                          int Interface, uint64_t, void *) {
  int Result = Real();
  if (Result != cuda::Success || !Name || !Out || !*Out)
    return Result;
  // It takes a second argument from CUDA 13 on. The runtime asks for both.
  if (std::string_view(Name) == "cuCtxGetDevice" && Interface < 13000)
    GetDevice = reinterpret_cast<int (*)(int *)>(*Out);
  for (const auto &Function : Hooked)
    if (std::string_view(Name) == Function.Name &&
        Interface >= Function.Oldest && Interface <= NewestInterface)
      *Out = Function.Wrap(Function.Name, *Out);
  return Result;
}

void *tensorlife::shim::hookProcAddress(void *Real) {
  return ProcAddressHooks::wrap("cuGetProcAddress", Real);
}

template <typename Rule, typename... Types>
static int callExported(const char *Name, Types... Arguments) {
  auto Real = [=] {
    // A program without CUDA may find the hook through dlsym.
    auto *Function = hidden<int(Types...)>(Name);
    return Function ? Function(Arguments...) : int(cuda::NotInitialised);
  };
  return Rule::apply(Name, Real, Arguments...);
}

/// Defines a hook for a program that is linked against the driver.
#define HOOK(Name, Rule, Parameters, ...)                                      \
  TENSORLIFE_HOOK int Name Parameters {                                        \
    return callExported<Rule>(#Name, __VA_ARGS__);                             \
  }
/// Code built with --default-stream=per-thread calls the name with a suffix.
#define STREAM_HOOKS(Name, ...)                                                \
  HOOK(Name, __VA_ARGS__)                                                      \
  HOOK(Name##_ptsz, __VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming)
HOOK(cuMemAlloc_v2, Allocates<Source::Plain>, (void **Out, size_t Bytes), Out,
     Bytes)
HOOK(cuMemAllocManaged, Allocates<Source::Managed>,
     (void **Out, size_t Bytes, unsigned Flags), Out, Bytes, Flags)
HOOK(cuMemAllocHost_v2, Allocates<Source::Pinned>, (void **Out, size_t Bytes),
     Out, Bytes)
HOOK(cuMemHostAlloc, Allocates<Source::Pinned>,
     (void **Out, size_t Bytes, unsigned Flags), Out, Bytes, Flags)
HOOK(cuMemAllocPitch_v2, AllocatesPitched,
     (void **Out, size_t *Pitch, size_t Width, size_t Height, unsigned Element),
     Out, Pitch, Width, Height, Element)
STREAM_HOOKS(cuMemAllocAsync, Allocates<Source::Async>,
             (void **Out, size_t Bytes, Stream On), Out, Bytes, On)
STREAM_HOOKS(cuMemAllocFromPoolAsync, Allocates<Source::Async>,
             (void **Out, size_t Bytes, void *Pool, Stream On), Out, Bytes,
             Pool, On)
HOOK(cuMemFree_v2, Frees<Side::Device>, (void *Address), Address)
HOOK(cuMemFreeHost, Frees<Side::Host>, (void *Address), Address)
STREAM_HOOKS(cuMemFreeAsync, Frees<Side::Device>, (void *Address, Stream On),
             Address, On)
// NOLINTEND(readability-identifier-naming)
