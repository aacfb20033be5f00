// REQUIRES: nvcc
// RUN: %check_tensorlife %s -- -isystem /usr/local/cuda/include/cccl -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP
#include "Training.h"

#include <thrust/count.h>
#include <thrust/device_vector.h>

void replaced() {
  thrust::device_vector<float> grid;
  for (int step = 0; step < stepCount(); ++step) {
    //=> grid.clear(); grid.shrink_to_fit();
    grid = thrust::device_vector<float>(1 << 24); // warning: tensor-allocate-before-free
    cudaMemset(thrust::raw_pointer_cast(grid.data()), 0, 16);
  }
}

void idle(Encoder &model) {
  std::vector<thrust::device_vector<float>> frames;
  for (int step = 0; step < stepCount(); ++step)
    frames.emplace_back(1 << 24); // warning: tensor-container-outlives-loop
  for (auto &frame : frames)
    std::cout << thrust::count(frame.begin(), frame.end(), 0) + frame[0];
  //=> frames.clear();
  trainOnce(model);
}

void pointerIsUsedLater(Encoder &model) {
  std::vector<thrust::device_vector<float>> frames;
  for (int step = 0; step < stepCount(); ++step)
    frames.emplace_back(1 << 24);
  float *first = frames[0].data().get();
  trainOnce(model);
  cudaMemset(first, 0, 16);
}

void grownFromTheOld() {
  thrust::device_vector<float> grid(1 << 24);
  grid = thrust::device_vector<float>(grid.begin(), grid.end());
}
