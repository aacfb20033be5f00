// RUN: %check_tensorlife %s
// The compiler and the libraries run the project's code where no call shows it.
#include "Training.h"

#include <list>
#include <sstream>

using Parts = std::vector<Tensor>;

struct Penalty {
  torch::nn::Linear layer;
  Tensor size = layer->weight.square().sum();
};

void aDefaultMemberStartsAGraph(Encoder &model) {
  std::optional<Penalty> penalty;
  {
    //=> {
    //=>   torch::NoGradGuard no_grad;
    total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
    //=> }
    penalty = Penalty{model->head};
  }
  penalty->size.backward();
}

struct Squared {
  Tensor plain;
  Tensor square = plain * plain;
};

void aDefaultMemberReadsItsSibling(Encoder &model) {
  std::vector<Squared> outputs;
  for (int step = 0; step < stepCount(); ++step)
    outputs.push_back({model(nextBatch())});
  for (Squared &output : outputs)
    output.square.sum().backward();
}

struct Mapped {
  Tensor values;
  float *first = values.data_ptr<float>();
};

float aDefaultMemberBorrows(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  const float *first = Mapped{samples}.first;
  trainOnce(model);
  return *first;
}

struct Deferring : torch::nn::Module {
  void train(bool) override { torch::stack(pending).sum().backward(); }

  Parts pending;
};

struct Parent : torch::nn::Module {
  std::shared_ptr<Deferring> child = register_module("child", std::make_shared<Deferring>());
};

void aParentRunsItsChildsOverrider(Encoder &model) {
  Parent parent;
  for (int step = 0; step < stepCount(); ++step)
    parent.child->pending.push_back(model(nextBatch()).norm());
  parent.eval();
}

struct Printing : torch::nn::Module {
  void pretty_print(std::ostream &out) const override { out << norms.back().requires_grad(); }

  Parts norms;
};

void printingRunsAnOverrider(Encoder &model) {
  Printing printing;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    printing.norms.push_back(output.norm());
    output.mean().backward();
  }
  std::cout << printing;
}

struct Job {
  explicit Job(std::vector<Job *> &all) : input(nextBatch()) { all.push_back(this); }
  explicit Job(Tensor &view) : input(nextBatch()), labels(8) { view = torch::from_blob(labels.data(), {8}); }

  Tensor input;
  std::vector<float> labels;
};

size_t anEntrysConstructorRegistersIt(Encoder &model) {
  std::vector<Job *> all;
  std::list<Job> jobs;
  for (int step = 0; step < stepCount(); ++step)
    jobs.emplace_back(all); // warning: tensor-container-outlives-loop
  for (const Job &job : jobs)
    total(job.input);
  trainOnce(model);
  return all[0]->labels.size();
}

double anEntrysConstructorLendsAMember(Encoder &model) {
  Tensor view;
  std::list<Job> jobs;
  for (int step = 0; step < stepCount(); ++step)
    jobs.emplace_back(view); // warning: tensor-container-outlives-loop
  for (const Job &job : jobs)
    total(job.input);
  trainOnce(model);
  return total(view);
}

struct Labelled {
  Tensor input;
  std::shared_ptr<std::vector<float>> labels;
};

double anEntryIsTheLastOwnerOfALoan(Encoder &model) {
  Tensor view;
  std::vector<Labelled> batches;
  for (int step = 0; step < stepCount(); ++step) {
    const auto labels = std::make_shared<std::vector<float>>(8);
    view = torch::from_blob(labels->data(), {8});
    batches.push_back({nextBatch(), labels}); // warning: tensor-container-outlives-loop
  }
  for (const Labelled &batch : batches)
    total(batch.input);
  trainOnce(model);
  return total(view);
}

double aHeldPoolingLaysOutByTheFlag(Encoder &model) {
  torch::nn::Sequential pool(torch::nn::MaxPool1d(2));
  const Tensor pooled = pool->forward(model(nextBatch()).t()); // warning: tensor-missing-no-grad // note: requires a gradient
  return total(pooled.t().view({-1}));
}

bool aModuleConvertsItsBuffer(Encoder &model, Encoder &owner) {
  Parts norms;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch()), norm = output.norm();
    norms.push_back(norm); // warning: tensor-undetached-log // note: another tensor
    owner->register_buffer(std::to_string(step), norm);
    output.mean().backward();
  }
  owner->to(torch::kDouble);
  return norms[0].scalar_type() == torch::kDouble;
}

double loadingReplacesTheOriginalsData(Encoder &model, std::istream &in) {
  Parts norms;
  Tensor norm;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    norm = output.norm();
    norms.push_back(norm); // warning: tensor-undetached-log // note: replace the original's data
    output.mean().backward();
  }
  torch::load(norm, in);
  return total(norms.back());
}

bool boxesCompareIdentities(Encoder &model) {
  Parts norms;
  Tensor last;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    last = output.norm(); // warning: tensor-undetached-log
    norms.push_back(last); // warning: tensor-undetached-log // note: another tensor
    output.mean().backward();
  }
  return c10::IValue(last).is(norms.back());
}

double eigenvaluesAreOrderedByTheFlag(Encoder &model) {
  return total(torch::linalg_eigvals(model(torch::rand({512, 512}, pickDevice())))[0].abs()); // warning: tensor-missing-no-grad // note: requires a gradient
}
