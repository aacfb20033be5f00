// RUN: %check_tensorlife %s
// A switch that is changed and changed back by hand.
#include "Training.h"

#include <ATen/autocast_mode.h>

extern "C" int PyGC_Disable();
extern "C" int PyGC_Enable();

void earlyReturn() {
  torch::GradMode::set_enabled(false); // warning: tensor-unrestored-mode: a return can skip // note: switch it back in a guard (not applied
  if (coinFlip())
    return; // note: this leaves it switched
  torch::GradMode::set_enabled(true); // note: it is switched back here
}

void savedState() {
  const bool before = at::autocast::is_enabled();
  at::autocast::set_enabled(true); // warning: tensor-unrestored-mode: autocast
  if (coinFlip())
    return;
  at::autocast::set_enabled(before);
}

static void stopCollector() { PyGC_Disable(); } // warning: tensor-unrestored-mode: Python's collector is switched here and switched back by hand, but a continue
static void startCollector() { PyGC_Enable(); }

void throughHelpers(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    stopCollector();
    if (coinFlip())
      continue;
    trainOnce(model);
    startCollector();
  }
}

static void evaluate(Encoder &model) {
  torch::GradMode::set_enabled(false); // warning: tensor-unrestored-mode: an exception can skip
  total(model(nextBatch())); // note: this can throw
  torch::GradMode::set_enabled(true);
}

void callerSurvives(Encoder &model) {
  try {
    evaluate(model);
  } catch (const std::exception &) {
  }
  trainOnce(model);
}

void nobodyCatches(Encoder &model) {
  torch::GradMode::set_enabled(false);
  TORCH_CHECK(coinFlip());
  total(model(nextBatch()));
  torch::GradMode::set_enabled(true);
}

void handlerRestores(Encoder &model) {
  PyGC_Disable();
  try {
    trainOnce(model);
  } catch (...) {
    PyGC_Enable();
    return;
  }
  PyGC_Enable();
}

void everyWayOutRestores() {
  const int wasOn = PyGC_Disable();
  if (coinFlip()) {
    if (wasOn)
      PyGC_Enable();
    return;
  }
  if (wasOn)
    PyGC_Enable();
}

void breakLandsBeforeTheWayBack(Encoder &model) {
  PyGC_Disable();
  for (int step = 0; step < stepCount(); ++step) {
    if (coinFlip())
      break;
    trainOnce(model);
  }
  PyGC_Enable();
}

void sameConditionTwice(bool paused) {
  if (paused)
    PyGC_Disable();
  if (!paused)
    return;
  PyGC_Enable();
}

void returnsBetweenTwoPairs() {
  torch::GradMode::set_enabled(false);
  torch::GradMode::set_enabled(true);
  if (coinFlip())
    return;
  torch::GradMode::set_enabled(false);
  torch::GradMode::set_enabled(true);
}

struct Paused {
  Paused() { PyGC_Disable(); }
  ~Paused() { PyGC_Enable(); }
};

void ownGuard(Encoder &model) {
  try {
    const Paused paused;
    if (coinFlip())
      return;
    trainOnce(model);
  } catch (...) {
  }
}

void meantToStay() { torch::GradMode::set_enabled(false); }

static void lastWorkOfTheProgram() {
  PyGC_Disable(); // warning: tensor-unrestored-mode: Python's collector
  if (coinFlip())
    return;
  PyGC_Enable();
}

// A subcommand's failure ends the program.
static int trainCommand(int, char **) {
  try {
    Encoder model;
    torch::GradMode::set_enabled(false);
    trainOnce(model);
    torch::GradMode::set_enabled(true);
  } catch (...) {
    return 1;
  }
  return 0;
}
int (*commands[])(int, char **) = {trainCommand};

int main() {
  PyGC_Disable();
  if (coinFlip())
    return 1;
  PyGC_Enable();
  lastWorkOfTheProgram();
}

struct ForgetfulScope {
  ForgetfulScope() { torch::GradMode::set_enabled(false); } // warning: tensor-unrestored-mode: never back
};

void trainsAfterAScope(Encoder &model) {
  {
    const ForgetfulScope scope;
  }
  model(nextBatch()).sum().backward();
}

struct ServingSetUp {
  ServingSetUp() { torch::GradMode::set_enabled(false); }
};

void trainsUnderItsOwnGuard(Encoder &model) {
  const ServingSetUp setUp;
  const torch::AutoGradMode on(true);
  model(nextBatch()).sum().backward();
}
