// RUN: %check_tensorlife %s
// REQUIRES: torch-2
// Everyday C++20, and the newer parts of libtorch.
#include "Training.h"

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/inductor/aoti_torch/c/shim.h>

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <future>
#include <list>
#include <numeric>
#include <queue>
#include <ranges>
#include <span>

struct Entry {
  double score;
  Tensor loss;
};

double sortedLog() {
  Encoder model;
  std::vector<Entry> entries;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    const Tensor loss = output.norm();
    entries.push_back({total(output), loss}); // warning: tensor-undetached-log //=> entries.push_back({total(output), loss.detach()});
    output.mean().backward();
  }
  std::erase_if(entries, [](const Entry &entry) { return entry.score < 0; });
  std::ranges::sort(entries, {}, &Entry::score);
  double sum = 0;
  for (const Entry &entry : entries | std::views::reverse | std::views::take(3))
    sum += total(entry.loss);
  const std::span<const Entry> all(entries.data(), entries.size());
  return std::transform_reduce(all.begin(), all.end(), sum, std::plus<>(), [](const Entry &entry) { return total(entry.loss); });
}

// Quiet: each of these lists is differentiated, by an algorithm or through a view.
void differentiatedLater() {
  Encoder model;
  std::vector<Tensor> first, second, third, chosen;
  for (int step = 0; step < stepCount(); ++step) {
    first.push_back(model(nextBatch()).mean());
    second.push_back(model(nextBatch()).mean());
    third.push_back(model(nextBatch()).mean());
    trainOnce(model);
  }
  std::ranges::for_each(first, [](const Tensor &loss) { loss.backward(); });
  for (const Tensor &loss : std::views::drop(second, 1))
    loss.backward();
  std::ranges::copy_if(third, std::back_inserter(chosen), [](const Tensor &loss) { return loss.defined(); });
  torch::stack(chosen).sum().backward();
}

class Pool {
public:
  Pool() : worker([this] { work(); }) {}
  ~Pool() { worker.join(); }

  template <typename Job>
  auto submit(Job job) {
    auto task = std::make_shared<std::packaged_task<decltype(job())()>>(std::move(job));
    auto result = task->get_future();
    const std::lock_guard lock(mutex);
    jobs.emplace([task] { (*task)(); });
    return result;
  }

private:
  void work() {
    while (true) {
      std::unique_lock lock(mutex);
      wake.wait(lock, [this] { return !jobs.empty(); });
      if (jobs.empty())
        return;
      const std::function<void()> job = std::move(jobs.front());
      jobs.pop();
      job();
    }
  }

  std::mutex mutex;
  std::condition_variable wake;
  std::queue<std::function<void()>> jobs;
  std::thread worker;
};

// The guard is this thread's, and not the worker's.
double scoredInAPool() {
  Encoder model;
  Pool pool;
  const torch::NoGradGuard guard;
  auto score = pool.submit([&] {
    //=> torch::NoGradGuard no_grad;
    return total(model(nextBatch())); // warning: tensor-missing-no-grad
  });
  return score.get();
}

// Quiet: the future takes the graph to a backward pass, and so does a capture.
void trainedInAPool() {
  Encoder model;
  Pool pool;
  pool.submit([&] { return model(nextBatch()).mean(); }).get().backward();
  const Tensor loss = model(nextBatch()).mean();
  pool.submit([loss] { loss.backward(); });
}

// Quiet: so it does when a thread runs the task.
void trainedByATask() {
  Encoder model;
  std::packaged_task<Tensor()> task([&] { return model(nextBatch()).mean(); });
  std::future<Tensor> loss = task.get_future();
  std::thread(std::move(task)).join();
  loss.get().backward();
}

struct Scorer {
  double score(const Tensor &batch, int) {
    //=> torch::NoGradGuard no_grad;
    return total(model(batch)); // warning: tensor-missing-no-grad
  }
  Encoder model;
};

double boundMethod() {
  Scorer scorer;
  const std::function<double(const Tensor &)> score = std::bind(&Scorer::score, &scorer, std::placeholders::_1, 0);
  return score(nextBatch());
}

static void finish(double weight, const Tensor &loss) { (loss * weight).backward(); }

// Quiet: a bound argument and a passed one both reach the backward pass.
void boundLosses() {
  Encoder model;
  std::bind(finish, 0.5, model(nextBatch()).mean())();
  std::bind(finish, std::placeholders::_2, std::placeholders::_1)(model(nextBatch()).mean(), 0.5);
}

double runsOnAStack(torch::jit::Module &script) {
  torch::jit::Stack stack{nextBatch()};
  script.get_method("encode").run(stack); // warning: tensor-missing-no-grad
  return total(stack.back().toTensor());
}

// Quiet: the result on the stack is differentiated.
void trainsOnAStack(torch::jit::Module &script) {
  torch::jit::Stack stack{nextBatch()};
  script.get_method("encode").run(stack);
  stack.back().toTensor().mean().backward();
}

// Quiet: neither the dispatch guard nor compiled code records a graph.
double recordsNothing(Encoder &model, torch::inductor::AOTIModelPackageLoader &compiled) {
  const double first = total(compiled.run({nextBatch()})[0]);
  const at::AutoDispatchBelowAutograd guard;
  return first + total(model(nextBatch()));
}

void skipsTheShim(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    trainOnce(model);
    aoti_torch_grad_mode_set_enabled(false); // warning: tensor-unrestored-mode
    if (coinFlip())
      continue;
    aoti_torch_grad_mode_set_enabled(true);
  }
}

void reloads(const std::string &path) {
  const torch::NoGradGuard guard;
  torch::jit::Module eager, careful;
  Encoder serving(nullptr);
  for (int step = 0; step < stepCount(); ++step) {
    eager = torch::jit::load(path, pickDevice()); // warning: tensor-allocate-before-free
    // Quiet: the old model has gone when the new one gets to the device.
    careful = torch::jit::load(path, torch::kCPU);
    careful.to(pickDevice());
    Encoder next;
    next->to(pickDevice());
    serving = next; // warning: tensor-allocate-before-free
  }
}

double keptPieces() {
  Encoder model;
  const torch::NoGradGuard guard;
  std::vector<Tensor> lasts, all;
  for (int step = 0; step < stepCount(); ++step) {
    const std::vector<Tensor> rows = model(nextBatch()).unbind(0);
    lasts.push_back(rows.back()); // warning: tensor-view-pins-storage //=> lasts.push_back(rows.back().clone());
    // Quiet: together these are the whole tensor.
    for (const Tensor &row : model(nextBatch()).unbind(0))
      all.push_back(row);
  }
  return total(torch::stack(lasts)) + total(torch::stack(all));
}

double extremesAndViewsOnlyReadTheLogs(Encoder &model) {
  std::vector<Tensor> ranged, projected, viewed;
  std::list<Tensor> sorted;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    ranged.push_back(output.min()); // warning: tensor-undetached-log //=> ranged.push_back(output.min().detach());
    projected.push_back(output.max()); // warning: tensor-undetached-log //=> projected.push_back(output.max().detach());
    viewed.push_back(output.std()); // warning: tensor-undetached-log //=> viewed.push_back(output.std().detach());
    sorted.push_back(output.var()); // warning: tensor-undetached-log //=> sorted.push_back(output.var().detach());
    output.mean().backward();
  }
  const auto less = [](const Tensor &a, const Tensor &b) { return total(a) < total(b); };
  const auto [low, high] = std::minmax_element(ranged.begin(), ranged.end(), less);
  sorted.sort(less);
  double sum = total(*high - *low) + total(sorted.front()) + total(std::ranges::max(projected, {}, [](const auto &entry) { return total(entry); }));
  for (const double value : viewed | std::views::transform([](const Tensor &entry) { return total(entry); }))
    sum += value;
  return sum;
}

void anExtremeIsDifferentiated(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step)
    losses.push_back(model(nextBatch()).mean());
  std::ranges::max(losses, {}, [](const Tensor &loss) { return total(loss); }).backward();
}
