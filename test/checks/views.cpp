// RUN: %check_tensorlife %s
// A small view keeps all of its base alive.
#include "Training.h"

using torch::indexing::None;
using torch::indexing::Slice;

double eachKindOfView() {
  std::vector<Tensor> rows, heads, tails, columns;
  for (int step = 0; step < stepCount(); ++step) {
    rows.push_back(nextBatch()[3]); // warning: tensor-view-pins-storage: 'rows' keeps a small view //=> rows.push_back(nextBatch()[3].clone());
    heads.push_back(nextBatch().narrow(0, step, 2)); // warning: tensor-view-pins-storage //=> heads.push_back(nextBatch().narrow(0, step, 2).clone());
    tails.push_back(nextBatch().index({Slice(-2, None)})); // warning: tensor-view-pins-storage //=> tails.push_back(nextBatch().index({Slice(-2, None)}).clone());
    columns.push_back(nextBatch().index({Slice(), 0})); // warning: tensor-view-pins-storage //=> columns.push_back(nextBatch().index({Slice(), 0}).clone());
  }
  return total(torch::cat(rows)) + total(torch::cat(heads)) + total(torch::cat(tails)) + total(torch::cat(columns));
}

static Tensor lastRow(const Tensor &rows) { return rows.select(0, -1); } //=> static Tensor lastRow(const Tensor &rows) { return rows.select(0, -1).clone(); }

double takenByAHelper() {
  std::map<int, Tensor> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows[step] = lastRow(nextBatch()); // warning: tensor-view-pins-storage
  return total(rows.at(0) + rows.at(1));
}

// Both repairs are made at once, so a second --fix has nothing to do.
double withItsGraph(Encoder &model) {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    output.mean().backward();
    rows.push_back(output[1]); // warning: tensor-undetached-log //=> rows.push_back(output[1].clone().detach());
  }
  return total(torch::stack(rows));
}

double cornerOfALargeTable(Encoder &model) {
  const Tensor corner = torch::rand({4096, 4096}, pickDevice()).slice(0, 0, 4); // warning: tensor-view-pins-storage //=> const Tensor corner = torch::rand({4096, 4096}, pickDevice()).slice(0, 0, 4).clone();
  trainOnce(model);
  return total(corner);
}

double baseIsWrittenLater() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor batch = nextBatch();
    rows.push_back(batch[1]);
    batch.mul_(2);
  }
  return total(torch::stack(rows));
}

double everyRowIsKept() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    for (int row = 0; row < batch.size(0); ++row)
      rows.push_back(batch[row]);
  }
  return total(torch::stack(rows));
}

double baseIsKeptToo() {
  std::vector<Tensor> rows, batches;
  for (int step = 0; step < stepCount(); ++step) {
    batches.push_back(nextBatch());
    rows.push_back(batches.back()[1]);
  }
  return total(torch::stack(rows)) + total(torch::stack(batches));
}

double notKnownToBeSmall(int64_t length, const Tensor &picks) {
  std::vector<Tensor> parts;
  for (int step = 0; step < stepCount(); ++step) {
    parts.push_back(nextBatch().slice(0, 0, length));
    parts.push_back(nextBatch().slice(0, 1));
    parts.push_back(nextBatch().index({picks, 0}));
  }
  return total(torch::cat(parts));
}

double batchOfOne(Encoder &model) {
  torch::NoGradGuard guard;
  std::vector<Tensor> outputs;
  for (int step = 0; step < stepCount(); ++step)
    outputs.push_back(model(nextBatch().unsqueeze(0))[0]);
  return total(torch::stack(outputs));
}

void differentiatedLater(Encoder &model) {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back(model(nextBatch())[1]);
  torch::stack(rows).mean().backward();
}

double oneEntryAtAVariable() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    rows.push_back(nextBatch().slice(0, step, step + 1)); // warning: tensor-view-pins-storage //=> rows.push_back(nextBatch().slice(0, step, step + 1).clone());
    rows.push_back(nextBatch().select(1, 0).contiguous());
  }
  return total(torch::cat(rows));
}

double viewsOfOtherOperators(int64_t start, int64_t end) {
  std::vector<Tensor> diagonals, windows, values, trimmed, halves;
  for (int step = 0; step < stepCount(); ++step) {
    diagonals.push_back(torch::einsum("ii->i", {torch::rand({512, 512}, pickDevice())})); // warning: tensor-view-pins-storage //=> diagonals.push_back(torch::einsum("ii->i", {torch::rand({512, 512}, pickDevice())}).clone());
    windows.push_back(nextBatch().slice(0, start, end)); // warning: tensor-view-pins-storage //=> windows.push_back(nextBatch().slice(0, start, end).clone());
    values.push_back(nextBatch().split_with_sizes({511, 1}, 1)[1]); // warning: tensor-view-pins-storage //=> values.push_back(nextBatch().split_with_sizes({511, 1}, 1)[1].clone());
    trimmed.push_back(nextBatch().slice(0, 1, end));
    halves.push_back(nextBatch().split_with_sizes({256, 256}, 1)[1]);
  }
  return total(torch::cat(diagonals)) + total(torch::cat(windows)) + total(torch::cat(values)) + total(torch::cat(trimmed)) + total(torch::cat(halves));
}

double piecesOfRunTimeLength(int64_t count) {
  std::vector<Tensor> tails, keys;
  for (int step = 0; step < stepCount(); ++step) {
    tails.push_back(nextBatch().slice(0, -count)); // warning: tensor-view-pins-storage //=> tails.push_back(nextBatch().slice(0, -count).clone());
    keys.push_back(nextBatch().chunk(3)[1]); // warning: tensor-view-pins-storage //=> keys.push_back(nextBatch().chunk(3)[1].clone());
  }
  return total(torch::cat(tails)) + total(torch::cat(keys));
}

double scaledBeforeTheView() {
  std::vector<Tensor> firsts;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor saved;
    torch::load(saved, "clip.pt");
    const Tensor clip = saved.to(torch::kCUDA).to(torch::kFloat).div_(255);
    firsts.push_back(clip[0]); // warning: tensor-view-pins-storage
  }
  return total(torch::stack(firsts));
}
