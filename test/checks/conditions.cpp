// RUN: %check_tensorlife %s
// Two tests agree if they depend on the same thing, whatever it is called.
#include "Training.h"

#include <cuda_runtime_api.h>

int rowsToRead();
int logLevel();
void work(void *);

static void reserve(void *&block, int rows) {
  if (rows > 0)
    cudaMalloc(&block, 1 << 24);
}

static void release(void *block, int count) {
  if (count <= 0)
    return;
  cudaFree(block);
}

void oneValueUnderTwoNames() {
  for (int step = 0; step < stepCount(); ++step) {
    void *block = nullptr;
    const int rows = rowsToRead();
    const int twice = 2 * rows;
    reserve(block, rows);
    release(block, twice);
  }
}

static void reserveFor(void *&block, int n) {
  if (n > 0)
    cudaMalloc(&block, 1 << 24);
}

static void releaseFor(void *block, int n) {
  if (n <= 0)
    return;
  cudaFree(block);
}

void twoValuesUnderOneName() {
  for (int step = 0; step < stepCount(); ++step) {
    void *block = nullptr;
    reserveFor(block, rowsToRead()); // warning: tensor-cuda-leak
    releaseFor(block, logLevel());
  }
}

class Scratch {
public:
  explicit Scratch(int rows) : rows_(rows) {
    if (rows > 0)
      cudaMalloc(&block_, 1 << 24);
  }
  void close() {
    if (rows_ <= 0)
      return;
    cudaFree(block_);
  }

private:
  int rows_;
  void *block_ = nullptr;
};

void parameterThatBecomesAMember() {
  for (int step = 0; step < stepCount(); ++step) {
    Scratch scratch(rowsToRead());
    scratch.close();
  }
}

static void process(bool dryRun) {
  void *block = nullptr;
  cudaMalloc(&block, 1 << 24);
  if (dryRun)
    return;
  cudaFree(block);
}

static void forward(bool dryRun) { process(dryRun); }

void constantThroughTwoCalls() {
  for (int step = 0; step < stepCount(); ++step)
    forward(false);
}

static void finish(void *block, bool skip) {
  if (skip)
    return;
  cudaFree(block);
}

static void finishAll(bool skip) {
  void *block = nullptr;
  cudaMalloc(&block, 1 << 24); // warning: tensor-cuda-leak
  skip = rowsToRead() == 0;
  finish(block, static_cast<bool>(skip));
}

void changedFlagIsNoConstant() {
  for (int step = 0; step < stepCount(); ++step)
    finishAll(false);
}

static void fillAndRead(std::vector<Tensor> &samples) {
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch());
  total(torch::cat(samples));
}

static void run(Encoder &model, bool verbose) {
  std::vector<Tensor> samples;
  fillAndRead(samples); // warning: tensor-container-outlives-loop
  trainOnce(model);
  if (verbose)
    total(torch::cat(samples));
}

void readThatAnotherArgumentWouldReach(Encoder &model) { run(model, false); }

void markerThatIsSetWithTheBlock() {
  void *block = nullptr;
  size_t bytes = 0;
  if (rowsToRead() > 4096) {
    bytes = 1 << 24;
    cudaMalloc(&block, bytes);
  }
  if (bytes == 0)
    return;
  cudaFree(block);
}

void freeWithAConditionOfItsOwn(void *scratch) {
  void *block = scratch;
  if (rowsToRead() > 4096)
    cudaMalloc(&block, 1 << 24);
  if (block != scratch)
    cudaFree(block);
}

void freeThatSlippedIntoAnotherBranch() {
  void *block = nullptr;
  cudaMalloc(&block, 1 << 24); // warning: tensor-cuda-leak
  if (logLevel() > 1) {
    cudaMemset(block, 0, 4);
    cudaFree(block);
  }
}

static void discard(void *block) { cudaFree(block); }

void callbackGetsTheBlock(cudaStream_t stream) {
  void *block = nullptr;
  cudaMalloc(&block, 1 << 24);
  cudaLaunchHostFunc(stream, discard, block);
}

void switchOnAMarker() {
  enum { Nothing,
         Device } place = Nothing;
  void *block = nullptr;
  if (rowsToRead() > 4096) {
    cudaMalloc(&block, 1 << 24);
    place = Device;
  }
  switch (place) {
  case Device:
    cudaFree(block);
    break;
  case Nothing:
    break;
  }
}
