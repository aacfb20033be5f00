// RUN: %check_tensorlife %s
// Both values are allocated at once, but a plain reset() would break the code.
#include "Training.h"

static Tensor newGrid() { return torch::rand({2048, 2048}, pickDevice()); }

void newValueReadsTheShape() {
  Tensor grid = newGrid();
  total(grid);
  grid = torch::zeros(grid.sizes(), grid.options()); // warning: tensor-allocate-before-free // note: read what is needed of the old value's shape first
  total(grid);
}

struct Canvas {
  void blank(torch::IntArrayRef shape) {
    pixels = torch::zeros(shape, pickDevice()); // warning: tensor-allocate-before-free
  }

  Tensor pixels = newGrid();
};

void argumentPointsIntoTheTensor() {
  Canvas canvas;
  canvas.blank(canvas.pixels.sizes());
  total(canvas.pixels);
}

struct Mesh {
  explicit Mesh(int64_t rows) : rows(rows), cells(torch::ones({rows, 2048}, pickDevice())) {}

  int64_t rows;
  Tensor cells;
};

struct Solver {
  void remesh(const int64_t &rows) {
    mesh = std::make_unique<Mesh>(rows); // warning: tensor-allocate-before-free
  }

  std::unique_ptr<Mesh> mesh = std::make_unique<Mesh>(2048);
};

void argumentRefersIntoTheObject() {
  Solver solver;
  solver.remesh(solver.mesh->rows);
  total(solver.mesh->cells);
}

static int openStages = 0;

struct Stage {
  virtual ~Stage() = default;

  Tensor grid = newGrid();
  int depth = openStages;
};

struct CountedStage : Stage {
  CountedStage() { ++openStages; }
  ~CountedStage() override { --openStages; }
};

int subclassDestructorHasAnEffect() {
  std::unique_ptr<Stage> stage = std::make_unique<CountedStage>();
  stage = std::make_unique<Stage>(); // warning: tensor-allocate-before-free // note: not applied
  return stage->depth;
}

void theOldValueIsTheFallback() {
  Tensor grid = newGrid();
  try {
    grid = newGrid();
  } catch (const c10::Error &) {
  }
  total(grid);
}

struct Checkpoint {
  ~Checkpoint() { std::cout << total(grid); }

  Tensor grid = newGrid();
};

static void replaceCheckpoint() {
  Checkpoint checkpoint;
  checkpoint.grid = newGrid(); // warning: tensor-allocate-before-free // note: not applied
}

void destructorReadsItWhileUnwinding() {
  try {
    replaceCheckpoint();
  } catch (...) {
  }
}
