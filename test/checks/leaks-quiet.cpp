// RUN: %check_tensorlife %s --checks=tensor-cuda-leak
// Each block is freed, handed over, or was never there.
#include "DeviceBuffer.h"
#include "Training.h"

#include <c10/util/ScopeExit.h>

constexpr size_t Bytes = 1 << 24;

#define CHECK_CUDA(call)                      \
  do {                                        \
    const cudaError_t status = (call);        \
    if (status != cudaSuccess)                \
      throw std::runtime_error("CUDA error"); \
  } while (0)

static void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error("CUDA error");
}

void errorsOfCudaAreFatal(size_t bytes) {
  void *block;
  CHECK_CUDA(cudaMalloc(&block, bytes));
  check(cudaMemset(block, 0, bytes));
  CHECK_CUDA(cudaFree(block));
}

void ownFailure() {
  void *block = nullptr;
  try {
    const cudaError_t status = cudaMalloc(&block, Bytes);
    check(status);
    cudaFree(block);
  } catch (...) {
  }
  if (cudaMalloc(&block, Bytes))
    return;
  cudaFree(block);
  cudaError_t status;
  if ((status = cudaMalloc(&block, Bytes)) == cudaSuccess)
    cudaFree(block);
  cudaMalloc(&block, Bytes);
  if (block == nullptr)
    return;
  cudaFree(block);
}

void sameConditionTwice(size_t bytes) {
  void *block = nullptr;
  if (bytes > 0)
    cudaMalloc(&block, bytes);
  if (bytes != 0)
    cudaFree(block);
}

void flagSaysWhoOwnsIt(void *given) {
  bool owns = false;
  if (!given) {
    cudaMalloc(&given, Bytes);
    owns = true;
  }
  if (owns)
    cudaFree(given);
}

void *returned() {
  void *block;
  cudaMalloc(&block, Bytes);
  return block;
}

void outParameter(void **block) { cudaMalloc(block, Bytes); }

void giveAway(void *block);

void handedOver() {
  void *block;
  cudaMalloc(&block, Bytes);
  giveAway(block);
}

static void release(void *block) { cudaFree(block); }

void freedByAHelper() {
  void *block;
  cudaMalloc(&block, Bytes);
  release(block);
}

void smartPointers() {
  float *first, *second;
  cudaMalloc(reinterpret_cast<void **>(&first), Bytes);
  const std::unique_ptr<float, decltype(&cudaFree)> unique(first, cudaFree);
  cudaMalloc(reinterpret_cast<void **>(&second), Bytes);
  const std::shared_ptr<void> shared(second, [](void *block) { cudaFree(block); });
}

Tensor blobWithADeleter() {
  void *frame;
  cudaMalloc(&frame, Bytes);
  return torch::from_blob(frame, {1024}, cudaFree, pickDevice());
}

void scopeExit() {
  void *block;
  cudaMalloc(&block, Bytes);
  const auto cleanUp = c10::make_scope_exit([&] { cudaFree(block); });
  if (coinFlip())
    return;
}

void destructors(Encoder &model) {
  std::vector<std::shared_ptr<DeviceBuffer>> pool;
  for (int step = 0; step < stepCount(); ++step) {
    try {
      const DeviceBuffer local(Bytes);
      pool.push_back(std::make_shared<DeviceBuffer>(Bytes));
      DeviceBuffer{Bytes};
      trainOnce(model);
    } catch (...) {
    }
  }
}

void freedInASecondLoop() {
  std::vector<void *> blocks(4);
  for (auto &block : blocks)
    cudaMalloc(&block, Bytes);
  for (void *block : blocks)
    cudaFree(block);
}

class SetUpLazily {
public:
  ~SetUpLazily() { cudaFree(data); }
  void prepare() {
    if (!ready) {
      cudaMalloc(&data, Bytes);
      ready = true;
    }
  }

private:
  void *data = nullptr;
  bool ready = false;
};

void preparesOften() {
  SetUpLazily buffer;
  for (int step = 0; step < stepCount(); ++step)
    buffer.prepare();
}

void *workspace() {
  static void *block = nullptr;
  if (!block)
    cudaMalloc(&block, Bytes);
  return block;
}

int main() {
  void *untilTheEnd;
  cudaMalloc(&untilTheEnd, Bytes);
  cudaMemset(untilTheEnd, 0, Bytes);
}

void keysAndArrays() {
  std::map<void *, size_t> sizes;
  void **blocks = new void *[4];
  for (int index = 0; index < 4; ++index) {
    void *block;
    cudaMalloc(&block, Bytes);
    sizes[block] = Bytes;
    cudaMalloc(&blocks[index], Bytes);
  }
  for (const auto &[block, size] : sizes)
    cudaFree(block);
  for (int index = 0; index < 4; ++index)
    cudaFree(blocks[index]);
}

struct FreesOnDevice {
  void operator()(void *block) const { cudaFree(block); }
};

Tensor handedToATensor() {
  void *block = nullptr;
  cudaMalloc(&block, Bytes);
  std::unique_ptr<void, FreesOnDevice> meanwhile(block);
  Tensor image = torch::from_blob(block, {1 << 22}, FreesOnDevice{}, torch::kCUDA);
  meanwhile.release();
  return image;
}

void survivesErrorsOnATensorsBlock() {
  for (int step = 0; step < stepCount(); ++step)
    try {
      total(handedToATensor().abs());
    } catch (const c10::Error &) {
    }
}

// A method that is never instantiated may call the private one after a free.
class Growing {
public:
  explicit Growing(size_t bytes) { allocate(bytes); }
  ~Growing() { cudaFree(block); }
  template <typename T>
  void grow(T bytes) {
    cudaFree(block);
    allocate(bytes);
  }
  void clear() { cudaMemset(block, 0, 4); }

private:
  void allocate(size_t bytes) { cudaMalloc(&block, bytes); }
  void *block;
};
