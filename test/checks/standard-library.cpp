// RUN: %check_tensorlife %s
// REQUIRES: torch-2
// Searches, views and tuples that only read a log, and some that need its graph.
#include "Training.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <ranges>
#include <variant>

using Parts = std::vector<Tensor>;

struct Ranked {
  bool operator<(const Ranked &other) const { return score < other.score; }

  double score;
  Tensor norm;
};

struct Learning {
  bool operator<(const Learning &other) const {
    (norm - other.norm).backward();
    return false;
  }

  Tensor norm;
};

double aLogIsSortedAndSearched(Encoder &model) {
  std::vector<Ranked> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    log.push_back({total(output), output.norm()}); // warning: tensor-undetached-log //=> log.push_back({total(output), output.norm().detach()});
    output.mean().backward();
  }
  std::sort(log.begin(), log.end());
  double sum = 0;
  for (const double score : log | std::views::transform(&Ranked::score))
    sum += score;
  return total(std::lower_bound(log.begin(), log.end(), sum, [](const Ranked &entry, double score) { return entry.score < score; })->norm);
}

void anOperatorNeedsTheGraph(Encoder &model) {
  std::vector<Learning> log;
  for (int step = 0; step < stepCount(); ++step)
    log.push_back({model(nextBatch()).norm()});
  std::sort(log.begin(), log.end());
}

double aLogIsSampledAndSummed(Encoder &model, std::mt19937 &random) {
  Parts log, some;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    log.push_back(output.norm()); // warning: tensor-undetached-log //=> log.push_back(output.norm().detach());
    output.mean().backward();
  }
  std::sample(log.begin(), log.end(), std::back_inserter(some), 4, random);
  std::fill(log.begin(), log.end(), Tensor());
  return total(std::accumulate(some.begin(), some.end(), torch::zeros({}), std::plus<>()));
}

void aSampleIsDifferentiated(Encoder &model, std::mt19937 &random) {
  Parts log, some;
  for (int step = 0; step < stepCount(); ++step)
    log.push_back(model(nextBatch()).norm());
  std::sample(log.begin(), log.end(), std::back_inserter(some), 4, random);
  std::accumulate(some.begin(), some.end(), torch::zeros({}), std::plus<>()).backward();
}

double aMapIsViewed(Encoder &model) {
  std::map<int, Tensor> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    log[step] = output.norm(); // warning: tensor-undetached-log //=> log[step] = output.norm().detach();
    output.mean().backward();
  }
  double sum = 0;
  for (const int step : std::views::keys(log))
    sum += step;
  for (const Tensor &norm : log | std::views::values)
    sum += total(norm);
  return sum;
}

void viewsLeadToTheGraph(Encoder &model) {
  std::map<int, Tensor> first, second;
  for (int step = 0; step < stepCount(); ++step) {
    first[step] = model(nextBatch()).norm();
    second[step] = model(nextBatch()).norm();
  }
  for (const Tensor &norm : first | std::views::values)
    norm.backward();
  for (const auto &[step, norm] : std::views::keys(second).base())
    norm.backward();
}

size_t aViewOutlastsTheWork(Encoder &model) {
  std::map<int, Tensor> batches;
  const auto all = batches | std::views::values;
  for (int step = 0; step < stepCount(); ++step)
    batches[step] = nextBatch();
  total(batches[0]);
  trainOnce(model);
  return all.size();
}

void aTupleIsApplied(Encoder &model) {
  std::vector<std::tuple<int, Tensor>> log, losses;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    log.emplace_back(step, output.norm()); // warning: tensor-undetached-log //=> log.emplace_back(step, output.norm().detach());
    output.mean().backward();
    losses.emplace_back(step, model(nextBatch()).norm());
  }
  for (const auto &entry : log)
    std::apply([](int, const Tensor &norm) { total(norm); }, entry);
  for (const auto &entry : losses)
    std::apply([](int, const Tensor &loss) { loss.backward(); }, entry);
}

static std::tuple<Tensor, int> newGrid() { return {torch::rand({2048, 2048}, pickDevice()), 1}; }

void aTiedNameIsReplaced() {
  Tensor grid;
  for (int step = 0; step < stepCount(); ++step) {
    //=> grid.reset();
    std::tie(grid, std::ignore) = newGrid(); // warning: tensor-allocate-before-free
    total(grid);
  }
}

void aTiedNameIsReadFirst() {
  Tensor grid, last = torch::rand({8}, pickDevice());
  for (int step = 0; step < stepCount(); ++step) {
    std::tie(grid, last) = std::make_tuple(torch::rand({2048, 2048}, pickDevice()), grid);
    total(grid);
  }
  total(last);
}

using Event = std::variant<double, std::string, Tensor>;

double logsVariants(Encoder &model) {
  std::vector<Event> events;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    events.emplace_back(1.0);
    events.emplace_back(output.norm()); // warning: tensor-undetached-log //=> events.emplace_back(output.norm().detach());
    output.sum().backward();
  }
  double sum = 0;
  for (const Event &event : events)
    if (const Tensor *value = std::get_if<Tensor>(&event))
      sum += value->item<double>();
    else if (std::holds_alternative<double>(event))
      sum += std::get<double>(event);
  return sum;
}

void differentiatesVariants(Encoder &model) {
  std::vector<Event> byType, byIndex, visited;
  for (int step = 0; step < stepCount(); ++step) {
    byType.emplace_back(model(nextBatch()).sum());
    byIndex.emplace_back(model(nextBatch()).sum());
    visited.emplace_back(model(nextBatch()).sum());
  }
  std::get_if<Tensor>(&byType[0])->backward();
  std::get<2>(byIndex[0]).backward();
  std::visit(
      [](const auto &value) {
        if constexpr (std::is_same_v<decltype(value), const Tensor &>)
          value.backward();
      },
      visited[0]);
}
