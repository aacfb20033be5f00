// Allocators whose handle is an integer, as the driver API's is.
// RUN: %exits 1 %tensorlife check %s --config='{CheckOptions: { \
// RUN:   tensorlife.AllocationFunctions: "cuMemAlloc; take; takeInto; tryTake; pool::open", \
// RUN:   tensorlife.DeallocationFunctions: "cuMemFree; give; pool::close"}}' -- %torch_plain_flags \
// RUN:   > %t
// RUN: FileCheck %s < %t && grep 'warning: ' %t | count 12
#include <cstdint>
#include <cuda.h>
#include <utility>
#include <vector>

uint64_t take(size_t bytes);
int takeInto(size_t bytes, uintptr_t &handle);
bool tryTake(void **block, size_t bytes);
void give(uint64_t handle);
void give(void *block);
void keep(CUdeviceptr handle);

namespace pool {
int open(size_t bytes);
void close(int handle);
} // namespace pool

static void fill(CUdeviceptr block) { cuMemsetD8(block, 0, 8); }
static void drop(CUdeviceptr block) { cuMemFree(block); }

void never() {
  CUdeviceptr block;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  cuMemAlloc(&block, 8);
  fill(block);
}

bool early(const char *values) {
  CUdeviceptr block = 0;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is not freed on every path
  CUresult status = cuMemAlloc(&block, 16);
  if (status != CUDA_SUCCESS)
    return false;
  status = cuMemcpyHtoD(block + 8, values, 8);
  if (status != CUDA_SUCCESS)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} note: free it before this statement
    return false;
  cuMemFree(block);
  return true;
}

void overwritten() {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory leaks when 'handle' is overwritten
  uint64_t handle = take(8);
  handle = take(16);
  give(handle);
}

void skipped(int steps) {
  for (int step = 0; step < steps; ++step) {
    uintptr_t handle;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is not freed on every path
    takeInto(8, handle);
    if (step % 2)
      continue;
    give(handle);
  }
}

void ownFailures() {
  CUdeviceptr block;
  if (cuMemAlloc(&block, 8) != CUDA_SUCCESS)
    return;
  cuMemFree(block);
  const auto handle = take(8);
  if (!handle)
    return;
  give(handle);
  uintptr_t other;
  if (const int error = takeInto(8, other))
    return;
  if (other)
    give(other);
  void *pointer;
  if (!tryTake(&pointer, 8))
    return;
  give(pointer);
}

CUdeviceptr handedOver(CUdeviceptr *result) {
  CUdeviceptr returned, kept, dropped, copied, captured, tested;
  cuMemAlloc(result, 8);
  cuMemAlloc(&returned, 8);
  cuMemAlloc(&kept, 8);
  keep(kept);
  cuMemAlloc(&dropped, 8);
  drop(dropped);
  cuMemAlloc(&copied, 8);
  const CUdeviceptr copy = copied;
  cuMemFree(copy);
  cuMemAlloc(&captured, 8);
  [&] { cuMemFree(captured); }();
  cuMemAlloc(&tested, 8);
  if (tested != 0)
    cuMemFree(tested);
  return returned;
}

void copiedAndLost() {
  CUdeviceptr block;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  cuMemAlloc(&block, 8);
  const auto copy = block;
  cuMemsetD8(copy + 4, 0, 4);
}

static CUdeviceptr make() {
  CUdeviceptr block = 0;
  if (cuMemAlloc(&block, 8) != CUDA_SUCCESS)
    return 0;
  return block;
}

void returnedAndLost(bool skips) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is not freed on every path
  const CUdeviceptr block = make();
  if (skips)
    return;
  drop(block);
}

static void makeInto(CUdeviceptr *block) { cuMemAlloc(block, 8); }

void filledAndLost() {
  CUdeviceptr block;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  makeInto(&block);
}

class Forgetful {
  uint64_t handle;

public:
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  Forgetful() : handle(take(8)) {}
};

class Growing {
  CUdeviceptr block = 0;

public:
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory leaks when 'block' is overwritten
  void resize(size_t bytes) { cuMemAlloc(&block, bytes); }
  ~Growing() { cuMemFree(block); }
};

class Careful {
  CUdeviceptr block = 0;

public:
  Careful() = default;
  Careful(Careful &&other) : block(std::exchange(other.block, 0)) {}
  void prepare() {
    if (block == 0)
      cuMemAlloc(&block, 8);
  }
  void resize(size_t bytes) {
    if (block)
      cuMemFree(block);
    block = 0;
    cuMemAlloc(&block, bytes);
  }
  ~Careful() { cuMemFree(block); }
};

void members() {
  Forgetful forgetful;
  Growing growing;
  growing.resize(8);
  growing.resize(16);
  Careful careful;
  careful.prepare();
  careful.prepare();
  careful.resize(16);
}

void withoutTheTypedef() {
  unsigned long long block;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  cuMemAlloc(&block, 8);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  const unsigned long wide = take(8);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: this device memory is never freed
  const int lost = pool::open(8);
  const int closed = pool::open(8);
  pool::close(closed);
}

// A handle that goes on as a plain integer may be freed as one.
using Plain = unsigned long long;
struct Aggregate {
  CUdeviceptr other;
  Plain number;
};
struct Constructed {
  explicit Constructed(CUdeviceptr block) : number(block) {}
  ~Constructed() { cuMemFree(number); }
  Plain number;
};
template <typename T>
static void dropAny(T block) { cuMemFree(block); }
static void dropThrough(Plain *block) { cuMemFree(*block); }
static Plain makePlain() {
  CUdeviceptr block;
  cuMemAlloc(&block, 8);
  return block;
}

void retyped(bool flag, std::vector<CUdeviceptr> &all) {
  CUdeviceptr a, b, c, d, e, f, g, h, i, j;
  cuMemAlloc(&a, 8);
  Plain plain = a;
  cuMemFree(plain);
  cuMemAlloc(&b, 8);
  plain = b;
  cuMemFree(plain);
  cuMemAlloc(&c, 8);
  dropAny(c);
  cuMemAlloc(&d, 8);
  dropThrough(&d);
  cuMemAlloc(&e, 8);
  const Aggregate aggregate{0, e};
  cuMemFree(aggregate.number);
  cuMemAlloc(&f, 8);
  Constructed constructed(f);
  cuMemAlloc(&g, 8);
  all.push_back(g);
  cuMemAlloc(&h, 8);
  const size_t cast = static_cast<size_t>(h);
  cuMemFree(cast);
  cuMemAlloc(&i, 8);
  cuMemFree(flag ? i : Plain(i));
  cuMemAlloc(&j, 8);
  cuMemFree(std::move(j));
  cuMemFree(makePlain());
}

bool failsAsTheDriverDoes(const char *values) {
  CUdeviceptr block;
  CUresult status;
  if ((status = cuMemAlloc(&block, 8)) != CUDA_SUCCESS)
    return false;
  if (cuMemcpyHtoD(block, values, 8) != CUDA_SUCCESS)
    throw status;
  cuMemFree(block);
  return true;
}
