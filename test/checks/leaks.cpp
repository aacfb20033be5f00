// RUN: %check_tensorlife %s --checks=tensor-cuda-leak
// Raw memory that some path never frees. Nothing is fixed unasked.
#include "Training.h"

constexpr size_t Bytes = 1 << 24;

void earlyReturn() {
  void *block = nullptr;
  cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak: this device memory is not freed on every path
  if (coinFlip())
    return; // note: free it before this statement
  cudaFree(block); // note: other paths free it here
}

void pinnedAndForgotten() {
  float *staging;
  cudaMallocHost(reinterpret_cast<void **>(&staging), Bytes); // warning: tensor-cuda-leak: this pinned memory is never freed
  cudaMemset(staging, 0, Bytes);
}

void freedOnOneBranch() {
  void *block;
  cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak
  if (coinFlip())
    cudaFree(block);
}

bool secondAllocationFails() {
  void *first, *second;
  if (cudaMalloc(&first, Bytes) != cudaSuccess) // warning: tensor-cuda-leak
    return false;
  if (cudaMalloc(&second, Bytes) != cudaSuccess)
    return false;
  cudaFree(first);
  cudaFree(second);
  return true;
}

static void *newBlock() {
  void *block = nullptr;
  cudaMalloc(&block, Bytes); // note: it is allocated here
  return block;
}

void helperIsNotAtFault() {
  void *kept = newBlock();
  cudaFree(kept);
  void *dropped = newBlock(); // warning: tensor-cuda-leak
  cudaMemset(dropped, 0, Bytes);
}

void explicitThrow() {
  void *block;
  cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak: an exception skips its free
  if (stepCount() < 0 || coinFlip())
    throw std::runtime_error("bad input"); // note: this can throw
  cudaFree(block);
}

void throwsToUnknownCallers(int count) {
  void *block;
  cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak: an exception skips its free
  TORCH_CHECK(count > 0);
  cudaFree(block);
}

void survives(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    try {
      explicitThrow();
      void *block;
      cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak: an exception skips its free
      trainOnce(model);
      cudaFree(block);
    } catch (const std::exception &) {
    }
  }
}

double borrowed() {
  void *frame;
  cudaMalloc(&frame, Bytes); // warning: tensor-cuda-leak: is never freed
  return total(torch::from_blob(frame, {1024}, pickDevice())); // note: from_blob() only borrows it
}

class NoDestructor {
public:
  NoDestructor() { cudaMalloc(&scratch, Bytes); } // warning: tensor-cuda-leak: is never freed // note: free 'scratch' in its class's destructor

private:
  void *scratch;
};

void onTheHeap() {
  std::vector<std::shared_ptr<NoDestructor>> pool;
  for (int step = 0; step < stepCount(); ++step)
    pool.push_back(std::make_shared<NoDestructor>());
}

class Growing {
public:
  ~Growing() { cudaFree(data); }
  void reserve(size_t bytes) {
    if (bytes > capacity) {
      cudaMalloc(&data, bytes); // warning: tensor-cuda-leak: leaks when 'data' is overwritten
      capacity = bytes;
    }
  }

private:
  void *data = nullptr;
  size_t capacity = 0;
};

void grows() {
  Growing buffer;
  for (int step = 0; step < stepCount(); ++step)
    buffer.reserve(Bytes * step);
}

void listOfPointers() {
  std::vector<void *> blocks;
  for (int step = 0; step < stepCount(); ++step) {
    void *block;
    cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak: is never freed
    blocks.push_back(block);
  }
}

// Growing frees a member of the same name.
struct Namesake {
  Namesake() { cudaMalloc(&data, Bytes); } // warning: tensor-cuda-leak: is never freed

private:
  void *data;
};

void usesTheNamesake() { const Namesake local; }

static void zero(void *block) { cudaMemset(block, 0, Bytes); }

void lentByTheLastStatement() {
  void *block;
  cudaMalloc(&block, Bytes); // warning: tensor-cuda-leak: this device memory is never freed
  zero(block);
}
