//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for libtorch's functions, by their mangled names, so that the shim
/// needs no particular libtorch.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/ThreadState.h"
#include "runtime/shim/ThrowWatch.h"

using namespace tensorlife::format;
using namespace tensorlife::shim;

#define ALLOC_CPU "_ZN3c109alloc_cpuEm"
#define FREE_CPU "_ZN3c108free_cpuEPv"
#define REPORT_USAGE_1 "_ZN3c1027reportMemoryUsageToProfilerEPvlllNS_6DeviceE"
#define REPORT_USAGE_2 "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define REPORT_FAILURE_1 "_ZN3c1027reportOutOfMemoryToProfilerElllNS_6DeviceE"
#define REPORT_FAILURE_2 "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"
#define THREAD_INIT                                                            \
  "_ZN5torch8autograd6Engine11thread_initEiRKSt10shared_ptrINS0_"              \
  "10ReadyQueueEEb"
#define EXECUTE                                                                \
  "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_"      \
  "IN2at6TensorESaIS9_EEbbbS7_"

/// c10::Device as it arrives in a register: a byte of type, then one of index.
using Device = uint64_t;
/// A std::vector, which is returned in memory and can be moved as bytes.
struct Gradients {
  void *Words[3];
};

using ReportUsage = void(void *, int64_t, uint64_t, uint64_t, Device);
using ReportFailure = void(int64_t, uint64_t, uint64_t, Device);

TENSORLIFE_HOOK void *allocCpu(size_t) __asm__(ALLOC_CPU);
TENSORLIFE_HOOK void freeCpu(void *) __asm__(FREE_CPU);
TENSORLIFE_HOOK ReportUsage reportUsage1 __asm__(REPORT_USAGE_1);
TENSORLIFE_HOOK ReportUsage reportUsage2 __asm__(REPORT_USAGE_2);
TENSORLIFE_HOOK ReportFailure reportFailure1 __asm__(REPORT_FAILURE_1);
TENSORLIFE_HOOK ReportFailure reportFailure2 __asm__(REPORT_FAILURE_2);
TENSORLIFE_HOOK void threadInit(void *, int, const void *,
                                bool) __asm__(THREAD_INIT);
TENSORLIFE_HOOK Gradients execute(void *, const void *, const void *, bool,
                                  bool, bool, const void *) __asm__(EXECUTE);

static bool isCuda(Device Where) { return (Where & 0xff) == 1; }
static uint32_t indexOf(Device Where) { return Where >> 8 & 0xff; }

static void recordAllocation(void *Data, uint64_t Bytes, Memory Kind,
                             uint32_t Index) {
  if (Session Open{Session::StackAndTrace}) {
    if (Kind == Memory::Cuda)
      Open->noteCachedBlock(addressOf(Data));
    Open->allocate(addressOf(Data), Bytes, Kind, Index, Source::Tensor,
                   Open.stack());
  }
}

static void recordFree(void *Data) {
  if (Session Open{Session::ExistingTrace})
    if (const Block *Old = Open->Live.find(addressOf(Data)))
      Open->release(addressOf(Data),
                    Open->Totals.isHandover(*Old) || Open->Uses.isStale(*Old)
                        ? &Open.stack()
                        : nullptr);
}

static void recordFailure(Memory Kind, uint32_t Index, uint64_t Requested,
                          uint64_t Allocated, uint64_t Reserved) {
  if (Session Open{Session::StackAndTrace})
    Open->fail(Kind, Index, {0, Requested, 0, Allocated, Reserved, 0, 0, 0},
               Open.stack());
}

void *allocCpu(size_t Bytes) {
  void *Data = nullptr;
  callWatched([&] { Data = hidden<decltype(allocCpu)>(ALLOC_CPU)(Bytes); },
              [&] { recordFailure(Memory::Cpu, 0, Bytes, 0, 0); });
  if (Data && Bytes)
    recordAllocation(Data, Bytes, Memory::Cpu, 0);
  return Data;
}

void freeCpu(void *Data) {
  // First, or another thread could be given the address while it is on record.
  recordFree(Data);
  hidden<decltype(freeCpu)>(FREE_CPU)(Data);
}

/// The CPU's blocks come here too while PyTorch's profiler runs.
static void reportUsage(const char *Name, void *Data, int64_t Change,
                        uint64_t Allocated, uint64_t Reserved, Device Where) {
  if (isCuda(Where) && Data && Change > 0)
    recordAllocation(Data, Change, Memory::Cuda, indexOf(Where));
  else if (isCuda(Where))
    recordFree(Data);
  hidden<ReportUsage>(Name)(Data, Change, Allocated, Reserved, Where);
}

static void reportFailure(const char *Name, int64_t Requested,
                          uint64_t Allocated, uint64_t Reserved, Device Where) {
  if (isCuda(Where))
    recordFailure(Memory::Cuda, indexOf(Where), Requested, Allocated, Reserved);
  hidden<ReportFailure>(Name)(Requested, Allocated, Reserved, Where);
}

void reportUsage1(void *Data, int64_t Change, uint64_t Allocated,
                  uint64_t Reserved, Device Where) {
  reportUsage(REPORT_USAGE_1, Data, Change, Allocated, Reserved, Where);
}

void reportUsage2(void *Data, int64_t Change, uint64_t Allocated,
                  uint64_t Reserved, Device Where) {
  reportUsage(REPORT_USAGE_2, Data, Change, Allocated, Reserved, Where);
}

void reportFailure1(int64_t Requested, uint64_t Allocated, uint64_t Reserved,
                    Device Where) {
  reportFailure(REPORT_FAILURE_1, Requested, Allocated, Reserved, Where);
}

void reportFailure2(int64_t Requested, uint64_t Allocated, uint64_t Reserved,
                    Device Where) {
  reportFailure(REPORT_FAILURE_2, Requested, Allocated, Reserved, Where);
}

/// The whole life of one of autograd's threads.
void threadInit(void *Engine, int Index, const void *Queue, bool Counted) {
  ThisThread.ServesAutograd = true;
  hidden<decltype(threadInit)>(THREAD_INIT)(Engine, Index, Queue, Counted);
}

Gradients execute(void *Engine, const void *Roots, const void *Inputs,
                  bool KeepGraph, bool CreateGraph, bool Accumulate,
                  const void *Outputs) {
  // A checkpoint calls backward from within backward.
  bool Outermost =
      ThisThread.BackwardDepth++ == 0 && !ThisThread.ServesAutograd;
  StackId Call = 0;
  if (Outermost) {
    if (Session Open{Session::StackAndTrace}) {
      Open->beginBackward(Open.stack(), KeepGraph);
      Call = Open->BackwardCall;
      if (CreateGraph && Accumulate)
        Open->File.header().GraphInGradients = Call;
    }
  }

  Gradients Result;
  callWatched(
      [&] {
        Result = hidden<decltype(execute)>(EXECUTE)(
            Engine, Roots, Inputs, KeepGraph, CreateGraph, Accumulate, Outputs);
      },
      [] { --ThisThread.BackwardDepth; });
  --ThisThread.BackwardDepth;

  if (Outermost)
    if (Session Open{Session::ExistingTrace})
      Open->endBackward(Call);
  return Result;
}
