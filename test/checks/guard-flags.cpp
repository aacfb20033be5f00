// RUN: %check_tensorlife %s
// Each result is differentiated, in this build or in another.
#include "Training.h"

static void learnIf(const Tensor &output, bool learns) {
  if (learns)
    output.sum().backward();
}

#ifdef TRAINING
constexpr bool Learns = true;
#else
constexpr bool Learns = false;
#endif

void namedConstant(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step)
    learnIf(model(nextBatch()), Learns);
}

static void learnInSomeBuilds(const Tensor &output, bool learns) {
#ifdef TRAINING
  learns = true;
#endif
  if (learns)
    output.sum().backward();
}

void inactiveBranchSetsTheFlag(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step)
    learnInSomeBuilds(model(nextBatch()), false);
}

struct Flipper {
  Flipper(const Tensor &output, bool learns) : flipped(learns = true) {
    if (learns)
      output.sum().backward();
  }
  bool flipped;
};

void initialiserSetsTheFlag(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step)
    const Flipper flipper(model(nextBatch()), false);
}

struct Learner {
  explicit Learner(const Tensor &output) { output.sum().backward(); }
};
struct Heir : Learner {
  using Learner::Learner;
};

void inheritedConstructor(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step)
    const Heir heir(model(nextBatch()));
}

void inheritedConstructorOutOfSight(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step)
    std::make_shared<Heir>(model(nextBatch()));
}
