// RUN: %check_tensorlife %s --checks=tensor-cuda-leak --plain
// A class is judged by its own methods, wherever its object lives.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdarg>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

constexpr size_t Bytes = 1 << 24;

void launch(void *first, void *second);
void sendAway(void *block);
int rounds();

template <typename T>
static void allocate(T **block) { cudaMalloc(reinterpret_cast<void **>(block), Bytes); }

static void freeEach(void *first, ...) {
  va_list rest;
  va_start(rest, first);
  for (void *block = first; block != nullptr; block = va_arg(rest, void *))
    cudaFree(block);
  va_end(rest);
}

class Forgetful {
public:
  Forgetful() {
    allocate(&sums);
    allocate(&counts); // warning: tensor-cuda-leak: is never freed
    allocate(&means);
  }
  ~Forgetful() { freeEach(sums, means, nullptr); } // note: '~Forgetful' frees other members, but not 'counts'
  void run() { launch(sums, counts); }

private:
  float *sums, *counts, *means;
};

struct Outer {
  std::vector<std::shared_ptr<Forgetful>> parts{std::make_shared<Forgetful>()};
};

void deepInside() {
  const auto outer = std::make_unique<Outer>();
  outer->parts.push_back(std::make_shared<Forgetful>());
  outer->parts.back()->run();
}

// Quiet: the destructor may well have the second block freed elsewhere.
class Delegating {
public:
  Delegating() {
    allocate(&own);
    allocate(&given);
  }
  ~Delegating() {
    cudaFree(own);
    sendAway(given);
  }

private:
  float *own, *given;
};

// Quiet: only a library runs its destructor.
struct Tidy {
  Tidy() { allocate(&block); }
  ~Tidy() { cudaFree(block); }
  float *block;
};

void tidyObjects() {
  for (int round = 0; round < rounds(); ++round) {
    const auto first = std::make_shared<Delegating>();
    const auto second = std::make_shared<Tidy>();
  }
}

struct Plan {
  float *input, *output;
};

Plan *openPlan() {
  auto *plan = new Plan;
  allocate(&plan->input);
  allocate(&plan->output); // warning: tensor-cuda-leak: is never freed
  return plan;
}

void closePlan(Plan *plan) { // note: 'closePlan' frees other members, but not 'output'
  cudaFree(plan->input);
  delete plan;
}

// Quiet: there is only one, and it lasts to the end.
class Singleton {
public:
  static Singleton &get() {
    static Singleton only;
    return only;
  }

private:
  Singleton() { allocate(&workspace); }
  float *workspace;
};

class Validates {
public:
  explicit Validates(int width) {
    if (width == 0)
      throw std::invalid_argument("no width");
    allocate(&table); // warning: tensor-cuda-leak: leaks when the constructor throws
    if (width < 0)
      throw std::invalid_argument("a negative width"); // note: this can throw
  }
  ~Validates() { cudaFree(table); }

private:
  float *table;
};

// Quiet: a member, a base and a delegate are complete, so their destructors run.
struct HasMember {
  explicit HasMember(int width) {
    if (width < 0)
      throw std::invalid_argument("a negative width");
  }
  Tidy member;
};

struct HasBase : Tidy {
  explicit HasBase(int width) {
    if (width < 0)
      throw std::invalid_argument("a negative width");
  }
};

struct Delegates {
  Delegates() { allocate(&table); }
  explicit Delegates(int width) : Delegates() {
    if (width < 0)
      throw std::invalid_argument("a negative width");
  }
  ~Delegates() { cudaFree(table); }
  float *table;
};

struct CleansUp {
  explicit CleansUp(int width) {
    allocate(&table);
    if (width < 0) {
      cudaFree(table);
      throw std::invalid_argument("a negative width");
    }
  }
  ~CleansUp() { cudaFree(table); }
  float *table;
};

void construct(int width) {
  const auto validates = std::make_shared<Validates>(width);
  const HasMember member(width);
  const HasBase base(width);
  const Delegates delegates(width);
  const CleansUp cleansUp(width);
}

struct Reloads {
  Reloads() { allocate(&weights); } // warning: tensor-cuda-leak: leaks when 'weights' is overwritten
  ~Reloads() { cudaFree(weights); }
  void reload() { allocate(&weights); } // note: the last pointer to it is overwritten here
  float *weights;
};

struct ReloadsWell {
  ReloadsWell() { allocate(&weights); }
  ~ReloadsWell() { cudaFree(weights); }
  void reload() {
    if (weights != nullptr)
      cudaFree(weights);
    allocate(&weights);
  }
  float *weights;
};

void reloadAll() {
  std::vector<std::unique_ptr<Reloads>> careless;
  std::vector<std::unique_ptr<ReloadsWell>> careful;
  for (int round = 0; round < rounds(); ++round) {
    careless.push_back(std::make_unique<Reloads>());
    careful.push_back(std::make_unique<ReloadsWell>());
  }
  for (const auto &each : careless)
    each->reload();
  for (const auto &each : careful)
    each->reload();
}

struct Returns {
  void run() {
    allocate(&scratch); // warning: tensor-cuda-leak: is not freed on every path
    if (rounds() == 0)
      return; // note: free it before this statement
    cudaFree(scratch);
  }
  float *scratch;
};

void returnsEarly() {
  Returns runner;
  for (int round = 0; round < rounds(); ++round)
    runner.run();
}

struct Node {
  int rank = 0;
};
struct Deleted : Node {
  Deleted() { allocate(&block); } // warning: tensor-cuda-leak: a base class with no virtual destructor
  ~Deleted() { cudaFree(block); }
  float *block;
};
struct Owned : Node {
  Owned() { allocate(&block); } // warning: tensor-cuda-leak: a base class with no virtual destructor
  ~Owned() { cudaFree(block); }
  float *block;
};
struct Shared : Node {
  Shared() { allocate(&block); }
  ~Shared() { cudaFree(block); }
  float *block;
};
struct Interface {
  virtual ~Interface() = default;
};
struct Overrides : Interface {
  Overrides() { allocate(&block); }
  ~Overrides() override { cudaFree(block); }
  float *block;
};

void deletions() {
  const Node *node = new Deleted;
  delete node; // note: make the base's destructor virtual
  const std::unique_ptr<Node> owned = std::make_unique<Owned>(); // note: make the base's destructor virtual
  const std::shared_ptr<Node> shared = std::make_shared<Shared>();
  const Interface *overrides = new Overrides;
  delete overrides;
  const Tidy *tidy = new Tidy;
  delete tidy;
}

struct Server {
  ~Server() { delete current; }
  void replace() { current = new Tidy; } // warning: tensor-cuda-leak: this owner of raw memory leaks when 'current' is overwritten
  void replaceWell() {
    delete current;
    current = new Tidy;
  }
  Tidy *current = nullptr;
};

// Quiet: it is deleted by its own method, and its second pointer is only a view.
struct Counted {
  Counted() {
    allocate(&block);
    middle = block + 8;
  }
  ~Counted() { cudaFree(block); }
  void drop() { delete this; }
  float *block, *middle;
};

void madeByHand() {
  Server careless, careful;
  std::vector<std::unique_ptr<Tidy>> adopted;
  for (int round = 0; round < rounds(); ++round) {
    careless.replace();
    careful.replaceWell();
    adopted.emplace_back(new Tidy);
    adopted.back().reset(new Tidy);
    (new Counted)->drop();
    const auto shared = std::make_shared<Counted>();
  }
}

// Quiet: the temporary frees what it is swapped with.
struct Swaps {
  Swaps() { allocate(&block); }
  ~Swaps() { cudaFree(block); }
  Swaps &operator=(Swaps &&other) noexcept {
    std::swap(block, other.block);
    return *this;
  }
  float *block;
};

void swaps() {
  Swaps current;
  for (int round = 0; round < rounds(); ++round)
    current = Swaps();
}

struct Free {
  void operator()(float *block) const { cudaFree(block); }
};

void releases(bool fails) {
  float *lost, *freed, *kept;
  allocate(&lost); // warning: tensor-cuda-leak: is not freed on every path
  std::unique_ptr<float, Free> first(lost);
  float *raw = first.release();
  if (fails)
    return;
  cudaFree(raw);

  allocate(&freed);
  std::unique_ptr<float, Free> second(freed);
  if (rounds() == 0)
    return;
  second.release();
  cudaFree(freed);

  allocate(&kept);
  std::unique_ptr<float, Free> third(kept);
  sendAway(third.release());
}

void execute(void *const *bindings);
void takeAll(void **bindings);

void tables() {
  void *lent[2], *given[2], *freed[2];
  cudaMalloc(&lent[0], Bytes); // warning: tensor-cuda-leak: is never freed
  execute(lent);
  cudaMalloc(&given[0], Bytes);
  takeAll(given);
  cudaMalloc(&freed[0], Bytes);
  execute(freed);
  for (void *block : freed)
    cudaFree(block);
}

static void fill(float **result = nullptr) {
  float *block;
  allocate(&block);
  if (result != nullptr)
    *result = block;
  else
    cudaFree(block);
}

void optionalResult() { fill(); }

struct Frame {
  void *pixels;
};

static void decode(Frame &frame) {
  cudaMalloc(&frame.pixels, Bytes); // warning: tensor-cuda-leak: an exception skips its free
  if (rounds() < 0)
    throw std::runtime_error("a damaged frame");
}

void skipsDamagedFrames() {
  for (int round = 0; round < rounds(); ++round) {
    Frame frame{};
    try {
      decode(frame);
      cudaFree(frame.pixels);
    } catch (const std::runtime_error &) {
    }
  }
}

void otherAllocators(bool fails, cudaMemPool_t pool, const cudaChannelFormatDesc &format) {
  CUdeviceptr handle;
  void *pinned, *pooled;
  cudaArray_t array;
  cuMemAllocManaged(&handle, Bytes, 1); // warning: tensor-cuda-leak: this device memory is not freed on every path
  cuMemHostAlloc(&pinned, Bytes, 0); // warning: tensor-cuda-leak: this pinned memory is not freed on every path
  cudaMallocFromPoolAsync(&pooled, Bytes, pool, nullptr); // warning: tensor-cuda-leak
  cudaMalloc3DArray(&array, &format, cudaExtent{}); // warning: tensor-cuda-leak
  if (fails)
    return;
  cuMemFree(handle);
  cuMemFreeHost(pinned);
  cudaFreeAsync(pooled, nullptr);
  cudaFreeArray(array);
}

struct Heap {
  void (*take)(float **);
  void (*give)(float *);
};
static void take(float **block) { allocate(block); }
static void give(float *block) { cudaFree(block); }
static const Heap deviceHeap = {take, give};

static void useHeap(const Heap *heap) {
  float *lost, *freed;
  heap->take(&lost); // warning: tensor-cuda-leak: is never freed
  heap->take(&freed);
  heap->give(freed);
}

void throughATable() { useHeap(&deviceHeap); }

void clearingAListFreesNothing() {
  std::vector<void *> dropped, swept;
  for (int round = 0; round < rounds(); ++round) {
    void *first = nullptr, *second = nullptr;
    cudaMalloc(&first, Bytes); // warning: tensor-cuda-leak
    dropped.push_back(first);
    cudaMalloc(&second, Bytes);
    swept.push_back(second);
    if (round % 2)
      dropped.clear();
    for (void *block : swept)
      cudaFree(block);
    swept.clear();
  }
  for (void *block : dropped)
    cudaFree(block);
}

struct Resizable {
  void resize(size_t bytes) {
    cudaFree(data);
    cudaMalloc(&data, bytes); // warning: tensor-cuda-leak: freed only when it is replaced
  }
  void *data = nullptr;
};

struct ResizedToNothing {
  ~ResizedToNothing() { resize(0); }
  void resize(size_t bytes) {
    cudaFree(data);
    data = nullptr;
    if (bytes)
      cudaMalloc(&data, bytes);
  }
  void *data = nullptr;
};

void onlyResizingFrees() {
  for (int round = 0; round < rounds(); ++round) {
    std::make_unique<Resizable>()->resize(Bytes);
    ResizedToNothing().resize(Bytes);
  }
}

static void launchChecked(int count, int rank, void *block) {
  if (count < 0)
    throw std::invalid_argument("count");
  if (rank != 3)
    throw std::invalid_argument("rank");
  cudaMemset(block, 0, count);
}

void theCallerHasCheckedAlready(int count) {
  if (count < 0)
    throw std::invalid_argument("count");
  void *block = nullptr;
  cudaMalloc(&block, Bytes);
  launchChecked(count, 3, block);
  cudaFree(block);
}

void oneExceptionLosesTwoBlocks(int count) {
  void *first = nullptr, *second = nullptr;
  cudaMalloc(&first, Bytes); // warning: tensor-cuda-leak: an exception skips its free
  cudaMalloc(&second, Bytes); // note: the same happens here
  launchChecked(count, 3, first);
  cudaFree(first);
  cudaFree(second);
}

static void *newBlock() {
  void *block = nullptr;
  cudaMalloc(&block, Bytes);
  return block;
}

void aChoicePairsWithABranch(int count) {
  void *block = count > 8 ? newBlock() : nullptr;
  cudaDeviceSynchronize();
  if (count > 8)
    cudaFree(block);
}

static int parseWidth(int text) {
  if (text < 0)
    throw std::runtime_error("no width");
  return text;
}

class ParsesLate {
public:
  explicit ParsesLate(int text) {
    cudaMalloc(&block, 1 << 24); // warning: tensor-cuda-leak: when the constructor throws
    width = parseWidth(text);
  }
  ParsesLate(const ParsesLate &) = delete;
  ~ParsesLate() { cudaFree(block); }

private:
  void *block = nullptr;
  int width = 0;
};

void triesEachText() {
  for (int text = -5; text < 5; ++text)
    try {
      const ParsesLate parsed(text);
    } catch (const std::exception &) {
    }
}
