// RUN: %check_tensorlife %s
// Smart pointers with a CUDA deleter count as tensors do.
#include "Training.h"

struct DeviceFree {
  void operator()(float *block) const { cudaFree(block); }
};
using DeviceArray = std::unique_ptr<float, DeviceFree>;

static float *newBlock() {
  void *block = nullptr;
  cudaMalloc(&block, 1 << 24);
  return static_cast<float *>(block);
}

void replacedByReset() {
  DeviceArray workspace;
  for (int step = 0; step < stepCount(); ++step) {
    //=> workspace.reset();
    workspace.reset(newBlock()); // warning: tensor-allocate-before-free
    cudaMemset(workspace.get(), 0, 16);
  }
}

void sharedAndReplaced() {
  std::shared_ptr<float> workspace;
  for (int step = 0; step < stepCount(); ++step) {
    //=> workspace.reset();
    workspace = std::shared_ptr<float>(newBlock(), cudaFree); // warning: tensor-allocate-before-free
    cudaMemset(workspace.get(), 0, 16);
  }
}

void idleList(Encoder &model) {
  std::vector<DeviceArray> frames;
  for (int step = 0; step < stepCount(); ++step)
    frames.emplace_back(newBlock()); // warning: tensor-container-outlives-loop
  for (const DeviceArray &frame : frames)
    cudaMemset(frame.get(), 0, 16);
  //=> frames.clear();
  trainOnce(model);
}

void oldContentsAreCopied() {
  DeviceArray workspace(newBlock());
  for (int step = 0; step < stepCount(); ++step) {
    DeviceArray larger(newBlock());
    cudaMemcpy(larger.get(), workspace.get(), 16, cudaMemcpyDeviceToDevice);
    workspace = std::move(larger);
  }
}

void hostMemory() {
  std::shared_ptr<float[]> workspace;
  for (int step = 0; step < stepCount(); ++step)
    workspace.reset(new float[1 << 24]);
}
