// RUN: %check_tensorlife %s
// Assignments that replace nothing, nothing large, or something still needed.
#include "DeviceBuffer.h"
#include "Training.h"

static Tensor newGrid() { return torch::rand({2048, 2048}, pickDevice()); }

void newValueReadsTheOld() {
  Tensor grid = newGrid();
  for (int step = 0; step < stepCount(); ++step)
    grid = newGrid() * grid;
  total(grid);
}

void doubleBuffering() {
  Tensor current = newGrid(), previous;
  for (int step = 0; step < stepCount(); ++step) {
    previous = current;
    current = newGrid();
    total(current - previous);
  }
}

void labelsOfEachBatch(int64_t batchSize, torch::Device device) {
  Tensor labels;
  for (int step = 0; step < stepCount(); ++step) {
    labels = torch::full({batchSize}, 1.0).to(device);
    total(labels);
  }
}

static Tensor newRow(int64_t length) { return torch::zeros({length}, pickDevice()); }

void smallSizes() {
  constexpr int Width = 32;
  const std::vector<int64_t> shape{4, 4};
  int rank = 3;
  Tensor hidden, bias, mask, identity;
  for (int step = 0; step < stepCount(); ++step) {
    hidden = torch::zeros({2, Width}, pickDevice());
    bias = newRow(8);
    mask = torch::ones(shape, pickDevice());
    identity = torch::eye(rank, pickDevice());
    std::cout << total(hidden) + total(bias) + total(mask) + total(identity);
  }
}

struct Colour {
  Tensor channels = torch::zeros({3});
};

void ownerOfASmallTensor() {
  std::unique_ptr<Colour> colour;
  for (int step = 0; step < stepCount(); ++step) {
    colour = std::make_unique<Colour>();
    total(colour->channels);
  }
}

struct Level {
  void allocate() { grid = newGrid(); }

  Tensor grid;
};

void oneMethodOnSeveralObjects() {
  Level coarse, fine;
  coarse.allocate();
  fine.allocate();
  std::vector<Level> others(4);
  for (Level &level : others)
    level.allocate();
  total(coarse.grid + fine.grid + others[0].grid);
}

struct Table : torch::nn::Cloneable<Table> {
  Table() { reset(); }
  void reset() override {
    weight = register_parameter("weight", newGrid());
    mask = newGrid();
  }

  Tensor weight, mask;
};

void constructorCallsReset() {
  const Table table;
  total(table.weight * table.mask);
}

// Each member is allocated once, behind another spelling of "is it empty?".
class Lazy {
public:
  void prepare() {
    if (!negated)
      negated = std::make_unique<DeviceBuffer>(Bytes);
    if (!unwrapped.get())
      unwrapped = std::make_shared<DeviceBuffer>(Bytes);
    if (optional == std::nullopt)
      optional = newGrid();
    if (compared.defined() == false)
      compared = newGrid();
    if (C10_UNLIKELY(!hinted.defined()))
      hinted = newGrid();
    if (!isReady())
      wrapped = newGrid();
    const bool isEmpty = !remembered.defined();
    if (isEmpty)
      remembered = newGrid();
    if (returnedEarly != nullptr)
      return;
    returnedEarly = std::make_unique<DeviceBuffer>(Bytes);
  }

  void prepareOnce() {
    TORCH_CHECK(!checked.defined(), "already prepared");
    checked = newGrid();
  }

private:
  bool isReady() const { return wrapped.defined(); }

  static constexpr size_t Bytes = 32 << 20;
  std::unique_ptr<DeviceBuffer> negated, returnedEarly;
  std::shared_ptr<DeviceBuffer> unwrapped;
  std::optional<Tensor> optional;
  Tensor compared, hinted, wrapped, remembered, checked;
};

// A set-up does not meet what it stored itself.
class Workspace {
public:
  void use() {
    if (!isSetUp) {
      grid = newGrid();
      grid = grid.contiguous();
      isSetUp = true;
    }
    grid.fill_(0);
  }

private:
  Tensor grid;
  bool isSetUp = false;
};

void oneNumberForEachSample(int64_t samples, const Tensor &batch) {
  Tensor flags, sums;
  for (int step = 0; step < stepCount(); ++step) {
    flags = torch::zeros({samples, 1}, pickDevice());
    sums = torch::zeros({batch.sizes()[0], 8}, pickDevice());
    total(flags + sums);
  }
}

struct Resizable {
  void resize(size_t bytes) {
    if (owns)
      cudaFree(block);
    cudaMalloc(&block, bytes);
    owns = true;
  }
  void *block = nullptr;
  bool owns = false;
};

// The second object frees a block that once was the first's, before it allocates.
void freeThatMakesRoom(size_t bytes) {
  static Resizable first, second;
  first.resize(bytes);
  second = first;
  first.owns = false;
  first.resize(bytes);
  second.resize(bytes);
}

struct Solver {
  explicit Solver(size_t bytes) { cudaMalloc(&workspace, bytes); }
  ~Solver() { cudaFree(workspace); }
  void *workspace;
};
void configure(std::unique_ptr<Solver> &solver);

void oldValueIsOutOfSight(size_t bytes) {
  std::unique_ptr<Solver> solver;
  configure(solver);
  solver.reset(new Solver(bytes));
}
