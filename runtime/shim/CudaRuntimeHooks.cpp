//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for the functions of libcudart.so, with no need for its headers.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/CudaCalls.h"
#include "runtime/shim/Hook.h"
#include "runtime/shim/Loader.h"

using namespace tensorlife::shim;
using cuda::Operand;
using cuda::Side;
using tensorlife::format::Source;

/// cudaPitchedPtr and cudaExtent.
struct PitchedPointer {
  void *Address;
  size_t Pitch, Width, Height;
};
struct Extent {
  size_t Width, Height, Depth;
};

namespace {

/// The runtime that one call of a hook was meant for.
struct Runtime {
  const char *Name;
  const void *Caller;

  template <typename... Types> auto bind(Types... Arguments) const {
    return [=, *this] {
      // A program without CUDA may find the hook through dlsym.
      auto *Real = hidden<int(Types...)>(Name, Caller);
      return Real ? Real(Arguments...) : int(cuda::NotInitialised);
    };
  }

  int device() const {
    int Device = 0;
    Runtime{"cudaGetDevice", Caller}.bind (&Device)();
    return Device;
  }

  template <typename... Types>
  int allocate(Source From, void **Address, size_t Bytes, Types... Rest) const {
    return cuda::allocate(
        From, Address, [=](bool) { return Bytes; }, [&] { return device(); },
        bind(Address, Bytes, Rest...));
  }
};

} // namespace

/// cudaMemcpyKind has a bit for each side, unless it is cudaMemcpyDefault.
static Side sideOf(int Kind, int Bit) {
  return Kind > 3 ? Side::Unknown : Kind & Bit ? Side::Device : Side::Host;
}
static Operand target(void *To, uint64_t Bytes, int Kind) {
  return {To, Bytes, sideOf(Kind, 1), false};
}
static Operand source(const void *From, uint64_t Bytes, int Kind) {
  return {From, Bytes, sideOf(Kind, 2), true};
}
constexpr int DeviceToDevice = 3, AnyDirection = 4;

/// Defines a hook whose body knows the runtime as Real.
#define HOOK(Name, Parameters, ...)                                            \
  TENSORLIFE_HOOK int Name Parameters {                                        \
    const Runtime Real = {#Name, __builtin_return_address(0)};                 \
    return __VA_ARGS__;                                                        \
  }

/// Code built with --default-stream=per-thread calls the name with a suffix.
#define TWO_HOOKS(Name, Suffix, Parameters, ...)                               \
  HOOK(Name, Parameters, __VA_ARGS__)                                          \
  HOOK(Name##_##Suffix, Parameters, __VA_ARGS__)

HOOK(cudaMalloc, (void **Out, size_t Bytes),
     Real.allocate(Source::Plain, Out, Bytes))
HOOK(cudaMallocManaged, (void **Out, size_t Bytes, unsigned Flags),
     Real.allocate(Source::Managed, Out, Bytes, Flags))
HOOK(cudaMallocHost, (void **Out, size_t Bytes),
     Real.allocate(Source::Pinned, Out, Bytes))
HOOK(cudaHostAlloc, (void **Out, size_t Bytes, unsigned Flags),
     Real.allocate(Source::Pinned, Out, Bytes, Flags))
TWO_HOOKS(cudaMallocAsync, ptsz, (void **Out, size_t Bytes, void *Stream),
          Real.allocate(Source::Async, Out, Bytes, Stream))
TWO_HOOKS(cudaMallocFromPoolAsync, ptsz,
          (void **Out, size_t Bytes, void *Pool, void *Stream),
          Real.allocate(Source::Async, Out, Bytes, Pool, Stream))
HOOK(cudaMallocPitch, (void **Out, size_t *Pitch, size_t Width, size_t Height),
     cuda::allocate(
         Source::Pitched, Out,
         [=](bool Worked) { return (Worked ? *Pitch : Width) * Height; },
         [&] { return Real.device(); }, Real.bind(Out, Pitch, Width, Height)))
HOOK(cudaMalloc3D, (PitchedPointer * Out, Extent Size),
     cuda::allocate(
         Source::Pitched, reinterpret_cast<void **>(Out),
         [=](bool Worked) {
           return (Worked ? Out->Pitch : Size.Width) * Size.Height * Size.Depth;
         },
         [&] { return Real.device(); }, Real.bind(Out, Size)))

HOOK(cudaFree, (void *Address),
     cuda::release(Real.Name, Address, Side::Device, Real.bind(Address)))
HOOK(cudaFreeHost, (void *Address),
     cuda::release(Real.Name, Address, Side::Host, Real.bind(Address)))
TWO_HOOKS(cudaFreeAsync, ptsz, (void *Address, void *Stream),
          cuda::release(Real.Name, Address, Side::Device,
                        Real.bind(Address, Stream)))
HOOK(cudaDeviceReset, (), cuda::reset(Real.device(), Real.bind()))

TWO_HOOKS(cudaStreamBeginCapture, ptsz, (void *Stream, int Mode),
          cuda::capture(/*Begins=*/true, Real.bind(Stream, Mode)))
TWO_HOOKS(cudaStreamBeginCaptureToGraph, ptsz,
          (void *Stream, void *Graph, const void *Nodes, const void *Edges,
           size_t Count, int Mode),
          cuda::capture(/*Begins=*/true,
                        Real.bind(Stream, Graph, Nodes, Edges, Count, Mode)))
TWO_HOOKS(cudaStreamEndCapture, ptsz, (void *Stream, void **Graph),
          cuda::capture(/*Begins=*/false, Real.bind(Stream, Graph)))

TWO_HOOKS(cudaMemcpy, ptds,
          (void *To, const void *From, size_t Bytes, int Kind),
          cuda::access(Real.Name,
                       {target(To, Bytes, Kind), source(From, Bytes, Kind)},
                       Real.bind(To, From, Bytes, Kind)))
TWO_HOOKS(cudaMemcpyAsync, ptsz,
          (void *To, const void *From, size_t Bytes, int Kind, void *Stream),
          cuda::access(Real.Name,
                       {target(To, Bytes, Kind), source(From, Bytes, Kind)},
                       Real.bind(To, From, Bytes, Kind, Stream)))
TWO_HOOKS(
    cudaMemcpy2D, ptds,
    (void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Width,
     size_t Height, int Kind),
    cuda::access(Real.Name,
                 {target(To, cuda::span(ToPitch, Width, Height), Kind),
                  source(From, cuda::span(FromPitch, Width, Height), Kind)},
                 Real.bind(To, ToPitch, From, FromPitch, Width, Height, Kind)))
TWO_HOOKS(cudaMemcpy2DAsync, ptsz,
          (void *To, size_t ToPitch, const void *From, size_t FromPitch,
           size_t Width, size_t Height, int Kind, void *Stream),
          cuda::access(Real.Name,
                       {target(To, cuda::span(ToPitch, Width, Height), Kind),
                        source(From, cuda::span(FromPitch, Width, Height),
                               Kind)},
                       Real.bind(To, ToPitch, From, FromPitch, Width, Height,
                                 Kind, Stream)))
HOOK(cudaMemcpyPeer,
     (void *To, int ToDevice, const void *From, int FromDevice, size_t Bytes),
     cuda::access(Real.Name,
                  {target(To, Bytes, DeviceToDevice),
                   source(From, Bytes, DeviceToDevice)},
                  Real.bind(To, ToDevice, From, FromDevice, Bytes)))
HOOK(cudaMemcpyPeerAsync,
     (void *To, int ToDevice, const void *From, int FromDevice, size_t Bytes,
      void *Stream),
     cuda::access(Real.Name,
                  {target(To, Bytes, DeviceToDevice),
                   source(From, Bytes, DeviceToDevice)},
                  Real.bind(To, ToDevice, From, FromDevice, Bytes, Stream)))

TWO_HOOKS(cudaMemset, ptds, (void *To, int Value, size_t Bytes),
          cuda::access(Real.Name, {target(To, Bytes, AnyDirection)},
                       Real.bind(To, Value, Bytes)))
TWO_HOOKS(cudaMemsetAsync, ptsz,
          (void *To, int Value, size_t Bytes, void *Stream),
          cuda::access(Real.Name, {target(To, Bytes, AnyDirection)},
                       Real.bind(To, Value, Bytes, Stream)))
TWO_HOOKS(cudaMemset2D, ptds,
          (void *To, size_t Pitch, int Value, size_t Width, size_t Height),
          cuda::access(Real.Name,
                       {target(To, cuda::span(Pitch, Width, Height),
                               AnyDirection)},
                       Real.bind(To, Pitch, Value, Width, Height)))
TWO_HOOKS(cudaMemset2DAsync, ptsz,
          (void *To, size_t Pitch, int Value, size_t Width, size_t Height,
           void *Stream),
          cuda::access(Real.Name,
                       {target(To, cuda::span(Pitch, Width, Height),
                               AnyDirection)},
                       Real.bind(To, Pitch, Value, Width, Height, Stream)))
