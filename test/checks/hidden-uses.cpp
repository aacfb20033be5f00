// RUN: %check_tensorlife %s
// Code may run, and a pointer may be stored, where no statement shows it.
#include "Training.h"

#include <csetjmp>
#include <future>
#include <iterator>

using Parts = std::vector<Tensor>;

static Parts collect() {
  Parts all;
  for (int step = 0; step < stepCount(); ++step)
    all.push_back(nextBatch());
  return all;
}

void sharedDeleterCounts(Encoder &model, size_t &count) {
  Parts parts = collect();
  const std::shared_ptr<void> atExit(nullptr, [&](void *) { count = parts.size(); });
  total(torch::cat(parts));
  trainOnce(model);
}

void uniqueDeleterCounts(Encoder &model, size_t &count) {
  Parts parts = collect();
  auto record = [&](void *) { count = parts.size(); };
  const std::unique_ptr<void, decltype(record)> atExit(&count, record);
  total(torch::cat(parts));
  trainOnce(model);
}

void laterDeleterCounts(Encoder &model, size_t &count) {
  Parts parts = collect();
  std::shared_ptr<void> atExit;
  atExit.reset(&count, [&](void *) { count = parts.size(); });
  total(torch::cat(parts));
  trainOnce(model);
}

void deleterTrains(Encoder &model) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  const std::shared_ptr<void> atExit(nullptr, [&](void *) { trainOnce(model); });
}

double optionalRefersToAnEntry(Encoder &model) {
  Parts parts = collect();
  std::optional<std::reference_wrapper<Tensor>> chosen;
  for (Tensor &part : parts)
    if (total(part) > 0)
      chosen = part;
  trainOnce(model);
  return total(chosen->get());
}

struct Row {
  std::string text;
  Tensor values;
};

char parserLeavesAPointer(Encoder &model) {
  std::vector<Row> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back({"1.5 apples", nextBatch()});
  char *rest = nullptr;
  std::strtod(rows[0].text.c_str(), &rest);
  total(rows[0].values);
  trainOnce(model);
  return *rest;
}

static size_t lastCount;
static void recordCount(Parts *parts) { lastCount = parts->size(); }

void cleanupCounts(Encoder &model) {
  __attribute__((cleanup(recordCount))) Parts parts = collect();
  total(torch::cat(parts));
  trainOnce(model);
}

static void finish(Encoder *model) { trainOnce(*model); }

void cleanupTrains(Encoder &model) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  __attribute__((cleanup(finish))) Encoder last = model;
}

static std::jmp_buf resume;

void jumpSkipsTheGuard(Encoder &model) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  std::longjmp(resume, 1);
}

void jumpReadsAgain(Encoder &model) {
  Parts parts = collect();
  setjmp(resume);
  total(torch::cat(parts));
  trainOnce(model);
  if (coinFlip())
    std::longjmp(resume, 1);
}

struct Lesson {
  Encoder *model;
};

static std::ostream &operator<<(std::ostream &out, const Lesson &lesson) {
  trainOnce(*lesson.model);
  return out;
}

void algorithmCallsAnOperator(Encoder &model, const std::vector<Lesson> &lessons) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  std::copy(lessons.begin(), lessons.end(), std::ostream_iterator<Lesson>(std::cout));
}

bool handleIsAKey(Encoder &model) {
  Parts norms;
  c10::Dict<Tensor, int64_t> steps;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    const Tensor norm = output.norm();
    steps.insert(norm, step);
    norms.push_back(norm); // warning: tensor-undetached-log // note: may notice that it is another tensor
    output.mean().backward();
  }
  return steps.contains(norms[0]);
}

static Parts bank;

struct Census {
  size_t count = bank.size();
};

struct Report {
  Census census;
};

size_t memberInitialiserCounts() {
  Encoder model;
  for (int step = 0; step < stepCount(); ++step)
    bank.push_back(nextBatch());
  total(torch::cat(bank));
  trainOnce(model);
  const Report report;
  return report.census.count;
}

void functionWorksInPlace(Encoder &model, Encoder &probe) {
  namespace F = torch::nn::functional;
  const Tensor hidden = model(nextBatch()) * 2;
  hidden.sum().backward({}, /*retain_graph=*/true);
  total(probe(F::relu(hidden, F::ReLUFuncOptions().inplace(true)))); // warning: tensor-missing-no-grad // note: may change a tensor in place
  hidden.sum().backward();
}

void libraryRecordsTheMode(Encoder &model, std::optional<at::ThreadLocalState> &state) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  state.emplace();
}

static void rewind(size_t &index) {
  if (coinFlip())
    index = 0;
}

void calleeMovesTheIndex(Encoder &model) {
  Parts parts = torch::rand({2048, 512}).split(256);
  for (size_t index = 0; index < parts.size(); ++index) {
    rewind(index);
    parts[index] = parts[index].to(pickDevice()); // warning: tensor-inplace-transfer
    model(parts[index]).sum().backward();
  }
}

size_t exceptionLeavesItUndefined(Encoder &model) {
  Parts norms;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    Tensor norm;
    try {
      norm = output.view({7, -1}).norm(); //=> norm = output.view({7, -1}).norm().detach();
    } catch (const c10::Error &) {
    }
    norms.push_back(norm); // warning: tensor-undetached-log
    output.sum().backward();
  }
  return norms.size();
}

void loopDeclaresTheNameAgain(Encoder &model) {
  Parts parts = torch::rand({2048, 512}).split(256);
  for (size_t index = 0; index < parts.size(); ++index) {
    parts[index] = parts[index].to(pickDevice()); // warning: tensor-inplace-transfer
    Parts outputs{model(parts[index])};
    Parts &parts = outputs;
    parts[0].sum().backward();
  }
}

double masterMayBeTheWeight() {
  torch::nn::Linear layer(512, 512);
  layer->to(pickDevice());
  Tensor master = layer->weight.to(torch::kFloat);
  for (int step = 0; step < stepCount(); ++step) {
    layer(nextBatch()).sum().backward();
    master.mutable_grad() = layer->weight.grad().to(torch::kFloat); // warning: tensor-allocate-before-free // note: may read the old one
  }
  return total(master.grad());
}

double poolingPicksItsLayout(torch::nn::Embedding &table, const Tensor &words) {
  const Tensor pooled = torch::max_pool1d(table(words).transpose(1, 2), 2); // warning: tensor-missing-no-grad // note: not applied
  return total(pooled.transpose(1, 2).view({-1, 8}));
}

double poolingReturnsAView(Encoder &teacher, Encoder &student) {
  Tensor target = torch::avg_pool1d(teacher(nextBatch()), 2); // warning: tensor-missing-no-grad
  const Tensor output = torch::avg_pool1d(student(nextBatch()), 2);
  torch::mse_loss(output, target.detach()).backward();
  return total(target.sub_(output));
}

double theViewIsOfAnExpandedTensor() {
  Parts rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor wide = torch::rand({4096, 1, 8}, pickDevice()).expand({4096, 5, 8});
    rows.push_back(wide[0]); // warning: tensor-view-pins-storage // note: would not have the strides
  }
  return total((rows[0] + torch::rand({8, 5}).t()).t().view(-1));
}

double aTaskSwallowsTheException(const std::string &level) {
  Tensor field = torch::rand({4096, 512}, pickDevice());
  std::packaged_task<void()> refill([&] {
    field = torch::full({4096, 512}, std::stod(level), pickDevice()); // warning: tensor-allocate-before-free // note: an exception handler may see
  });
  refill();
  return total(field);
}

double aTaskMaySkipItsAssignment(Encoder &model, const std::string &scale) {
  Parts norms;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    Tensor norm;
    std::packaged_task<void()> measure([&] { norm = output.norm() * std::stod(scale); });
    measure();
    norms.push_back(norm); // warning: tensor-undetached-log // note: not applied
    output.mean().backward();
  }
  return total(norms[0]);
}

double theGraphKeepsAHook(Encoder &model, const std::shared_ptr<int> &token) {
  Parts norms;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    const Tensor norm = output.norm();
    norm.register_hook([token](const Tensor &gradient) { return gradient; });
    norms.push_back(norm); // warning: tensor-undetached-log // note: its graph keeps a hook
    output.mean().backward();
  }
  return total(norms[0]);
}

double aMutableLambdaSeesTheConst(Encoder &model) {
  std::vector<std::function<double()>> reports;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    const Tensor norm = output.norm();
    reports.push_back([norm]() mutable { return total(norm); }); // warning: tensor-undetached-log
    output.mean().backward();
  }
  return reports[0]();
}

double theViewIsOfALazyConjugate() {
  Parts rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor spectrum = torch::fft::fft(nextBatch()).conj();
    rows.push_back(spectrum[0]); // warning: tensor-view-pins-storage // note: not applied
  }
  return total(torch::view_as_real(rows[0].conj()));
}
