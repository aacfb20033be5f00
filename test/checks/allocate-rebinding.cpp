// RUN: %check_tensorlife %s
// A tensor is replaced while its old value is held for nothing.
#include "Training.h"

static Tensor newGrid() { return torch::rand({2048, 2048}, pickDevice()); }

void inEachStep() {
  Tensor grid;
  for (int step = 0; step < stepCount(); ++step) {
    //=> grid.reset();
    grid = newGrid(); // warning: tensor-allocate-before-free: 'grid' holds its old value until this assignment // note: the old value is from the last time that this line ran
    total(grid);
  }
}

void once() {
  Tensor grid = newGrid(); // note: the old value is stored here
  total(grid);
  //=> grid.reset();
  grid = torch::ones({2048, 2048}, pickDevice()); // warning: tensor-allocate-before-free // note: needs none of the old one's data
  total(grid);
}

void entryOfAVector() {
  std::vector<Tensor> grids(2);
  for (int step = 0; step < stepCount(); ++step) {
    //=> grids[1].reset();
    grids[1] = newGrid(); // warning: tensor-allocate-before-free
    total(grids[1]);
  }
}

void entryOfAMap() {
  std::map<std::string, Tensor> grids;
  for (int step = 0; step < stepCount(); ++step) {
    //=> grids["heat"].reset();
    grids["heat"] = newGrid(); // warning: tensor-allocate-before-free
    total(grids["heat"]);
  }
}

// The tensor is reset, not the pointer.
void throughAPointer() {
  const auto grid = std::make_shared<Tensor>(newGrid());
  total(*grid);
  //=> (*grid).reset();
  *grid = newGrid(); // warning: tensor-allocate-before-free
  total(*grid);
}

static void widenGradients(std::vector<Tensor> &masters, const std::vector<Tensor> &halves) {
  for (size_t index = 0; index < masters.size(); ++index) {
    //=> masters[index].mutable_grad().reset();
    masters[index].mutable_grad() = halves[index].to(torch::kFloat); // warning: tensor-allocate-before-free
  }
}

void gradientsInAList() {
  std::vector<Tensor> masters{newGrid()};
  const std::vector<Tensor> halves{newGrid().to(torch::kHalf)};
  for (int step = 0; step < stepCount(); ++step)
    widenGradients(masters, halves);
  total(masters[0].grad());
}

struct MixedWeight {
  Tensor master, half;
};

void gradientsInStructs() {
  std::vector<MixedWeight> weights{{newGrid(), newGrid().to(torch::kHalf).requires_grad_()}};
  for (int step = 0; step < stepCount(); ++step) {
    for (MixedWeight &weight : weights) {
      weight.half.square().sum().backward();
      //=> weight.master.mutable_grad().reset();
      weight.master.mutable_grad() = weight.half.grad().to(torch::kFloat); // warning: tensor-allocate-before-free
    }
  }
  total(weights[0].master.grad());
}

void wholeListIsConverted() {
  std::vector<Tensor> narrow, wide;
  for (int step = 0; step < stepCount(); ++step)
    narrow.push_back(nextBatch());
  for (size_t index = 0; index < narrow.size(); ++index)
    wide.push_back(narrow[index].to(torch::kDouble)); // warning: tensor-allocate-before-free: all the tensors in 'narrow' stay allocated until the last one is converted // note: release each original as soon as it is converted
  narrow = std::move(wide);
  for (const Tensor &batch : narrow)
    total(batch);
}
