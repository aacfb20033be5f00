// A project's own owners, guards, allocators and keepers.
// RUN: %exits 1 %tensorlife check %s --config-file=%S/Inputs/declared.yaml -- %torch_flags -I%S/Inputs \
// RUN:   | FileCheck %s --implicit-check-not=': warning: '

// Without the options, only the guard makes a difference.
// RUN: %exits 1 %tensorlife check %s --config={} -- %torch_flags -I%S/Inputs | grep -c ': warning: ' | grep -x 1
#include "Training.h"

namespace gpu {
template <class T>
class Image {
public:
  Image();
  explicit Image(size_t pixels);
  Image(Image &&) noexcept;
  Image &operator=(Image &&) noexcept;
  T brightness() const;
};
struct Frozen {
  Frozen();
  ~Frozen();
};
void *acquire(size_t bytes);
void release(void *block);
void plot(const char *title, const Tensor &value);
} // namespace gpu

void replaced() {
  gpu::Image<float> image;
  for (int step = 0; step < stepCount(); ++step) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} [tensor-allocate-before-free]
    image = gpu::Image<float>(1 << 24);
    image.brightness();
  }
}

void idle(Encoder &model) {
  std::vector<gpu::Image<float>> images;
  for (int step = 0; step < stepCount(); ++step)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} [tensor-container-outlives-loop]
    images.emplace_back(1 << 24);
  for (const auto &image : images)
    image.brightness();
  trainOnce(model);
}

double guarded(Encoder &model) {
  const gpu::Frozen frozen;
  return total(model(nextBatch()));
}

void leaked() {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} [tensor-cuda-leak]
  void *block = gpu::acquire(1 << 24);
  if (coinFlip())
    return;
  gpu::release(block);
}

void leakedByTheLastStatement(size_t bytes) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} [tensor-cuda-leak]
  void *block = gpu::acquire(bytes);
}

void *returned(size_t bytes) {
  void *const unused = nullptr;
  return gpu::acquire(bytes);
}

void plotted(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    output.mean().backward();
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} [tensor-undetached-log]
    gpu::plot("norm", output.norm());
    gpu::plot("mean", output.detach().mean());
  }
}
