//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the calls of the CUDA runtime and driver do to memory.
///
/// Each function template takes the real call as a function of no arguments,
/// and returns its status unchanged.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CUDACALLS_H
#define TENSORLIFE_RUNTIME_SHIM_CUDACALLS_H

#include "runtime/TraceFormat.h"
#include "runtime/shim/ThreadState.h"
#include <initializer_list>

namespace tensorlife::shim {
class Recorder;
} // namespace tensorlife::shim

namespace tensorlife::shim::cuda {

/// The runtime and the driver agree on these.
enum Status : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialised = 3,
};

enum class Side { Host, Device, Unknown };

/// The memory that a copy or a memset names.
struct Operand {
  const void *Address;
  uint64_t Bytes;
  Side Where;
  bool IsRead;
};

/// The bytes from the first row's start to the last one's end.
inline uint64_t span(uint64_t Pitch, uint64_t Width, uint64_t Height) {
  return Width && Height ? Pitch * (Height - 1) + Width : 0;
}

struct PendingFree {
  const char *Call;
  uintptr_t Address;
  enum { Settled, WrongKind, NotLive } Finding;
};

void recordAllocation(format::Source From, int Result, void *Address,
                      uint64_t Bytes, int Device);
PendingFree beginFree(const char *Call, void *Address, Side Where);
void endFree(const PendingFree &Free, int Result);
void recordAccess(const char *Call, std::initializer_list<Operand> Operands);
void recordReset(int Device);
/// Outside an operator, a kernel may have been given any block's address.
void recordLaunch();
void recordCapture(bool Begins);

/// The recorder calls these, for a block that is allocated during a capture,
/// and for a request that a device refused.
void claimForGraph(Recorder &State, AddressRange Range, format::Source From,
                   uint8_t Device);
void noteFailure(Recorder &State, uint8_t Pool, format::Failure &Details);

template <typename Call> int callUnobserved(Call Real) {
  ++ThisThread.CudaDepth;
  int Result = Real();
  --ThisThread.CudaDepth;
  return Result;
}

/// \p Size is asked afterwards, with whether the call worked, since the runtime
/// chooses a pitch.
template <typename Call, typename SizeFunction, typename DeviceFunction>
int allocate(format::Source From, void **Address, SizeFunction Size,
             DeviceFunction Device, Call Real) {
  int Result = callUnobserved(Real);
  if (!ThisThread.CudaDepth && (Result == Success || Result == OutOfMemory))
    recordAllocation(From, Result, Result == Success ? *Address : nullptr,
                     Size(Result == Success), Device());
  return Result;
}

template <typename Call>
int release(const char *Name, void *Address, Side Where, Call Real) {
  // Freeing null is the usual way to start CUDA.
  if (ThisThread.CudaDepth || !Address)
    return callUnobserved(Real);
  PendingFree Free = beginFree(Name, Address, Where);
  int Result = callUnobserved(Real);
  endFree(Free, Result);
  return Result;
}

template <typename Call>
int access(const char *Name, std::initializer_list<Operand> Operands,
           Call Real) {
  // First, since the call may crash.
  if (!ThisThread.CudaDepth)
    recordAccess(Name, Operands);
  return callUnobserved(Real);
}

template <typename Call> int reset(int Device, Call Real) {
  int Result = callUnobserved(Real);
  if (!ThisThread.CudaDepth && Result == Success)
    recordReset(Device);
  return Result;
}

template <typename Call> int capture(bool Begins, Call Real) {
  int Result = callUnobserved(Real);
  // A capture that went wrong ends with an error.
  if (!ThisThread.CudaDepth && (Result == Success || !Begins))
    recordCapture(Begins);
  return Result;
}

} // namespace tensorlife::shim::cuda

#endif // TENSORLIFE_RUNTIME_SHIM_CUDACALLS_H
