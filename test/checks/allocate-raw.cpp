// RUN: %check_tensorlife %s
// Raw device memory and its owners.
#include "DeviceBuffer.h"

#include <memory>

constexpr size_t Megabyte = 1 << 20;

// Only the owner's constructor shows that this function touches CUDA.
size_t madeOnBothSides() {
  auto scratch = std::make_unique<DeviceBuffer>(32 * Megabyte);
  //=> scratch.reset();
  scratch = std::make_unique<DeviceBuffer>(64 * Megabyte); // warning: tensor-allocate-before-free: 'scratch' holds its old value
  return scratch->bytes;
}

size_t resetToANewObject() {
  auto scratch = std::make_unique<DeviceBuffer>(32 * Megabyte);
  //=> scratch.reset();
  scratch.reset(new DeviceBuffer(64 * Megabyte)); // warning: tensor-allocate-before-free
  return scratch->bytes;
}

void sharedOwnerInALoop(size_t bytes) {
  std::shared_ptr<DeviceBuffer> scratch;
  for (int step = 0; step < 10; ++step) {
    scratch = std::make_shared<DeviceBuffer>(bytes); // warning: tensor-allocate-before-free // note: when a shared object is destroyed
  }
}

void newBeforeDelete() {
  DeviceBuffer *scratch = new DeviceBuffer(32 * Megabyte);
  DeviceBuffer *larger = new DeviceBuffer(64 * Megabyte); // warning: tensor-allocate-before-free
  delete scratch;
  scratch = larger;
  delete scratch;
}

void mallocBeforeFree() {
  void *block = nullptr;
  cudaMalloc(&block, 32 * Megabyte);
  void *larger = nullptr;
  cudaMalloc(&larger, 64 * Megabyte); // warning: tensor-allocate-before-free: this block is allocated before the one that it replaces is freed // note: a failed allocation would leave no block
  cudaFree(block); // note: the old block is freed here, and not read in between
  block = larger;
  cudaFree(block);
}

void oldPointerIsSetAside() {
  void *block = nullptr;
  cudaMalloc(&block, 32 * Megabyte);
  void *previous = block;
  cudaMalloc(&block, 64 * Megabyte); // warning: tensor-allocate-before-free
  cudaFree(previous);
  cudaFree(block);
}

void contentsAreCopiedOver() {
  void *block = nullptr;
  cudaMalloc(&block, 32 * Megabyte);
  void *larger = nullptr;
  cudaMalloc(&larger, 64 * Megabyte);
  cudaMemcpy(larger, block, 32 * Megabyte, cudaMemcpyDeviceToDevice);
  cudaFree(block);
  block = larger;
  cudaFree(block);
}

class Arena {
public:
  ~Arena() { cudaFree(block); }
  void resize(size_t bytes) {
    cudaFree(block);
    cudaMalloc(&block, bytes);
  }

private:
  void *block = nullptr;
};

// The destructor frees the new block, not the one that it replaced.
void freedFirst() {
  Arena arena;
  arena.resize(32 * Megabyte);
  arena.resize(64 * Megabyte);
}

void resetFirst() {
  auto scratch = std::make_unique<DeviceBuffer>(32 * Megabyte);
  scratch.reset();
  scratch = std::make_unique<DeviceBuffer>(64 * Megabyte);
}

void ownerOfAFewBytes() {
  std::unique_ptr<DeviceBuffer> flag;
  for (int step = 0; step < 10; ++step)
    flag = std::make_unique<DeviceBuffer>(sizeof(bool));
}
