// RUN: %check_tensorlife %s
// A weight that is computed for a layer is needed if the layer's run is.
#include "Training.h"

struct NormalisedImpl : torch::nn::Module {
  Tensor forward(const Tensor &input) {
    layer->weight = length * direction / direction.norm();
    return layer(input);
  }
  torch::nn::Linear layer = register_module("layer", torch::nn::Linear(512, 512));
  Tensor direction = register_parameter("direction", torch::ones({512, 512}));
  Tensor length = register_parameter("length", torch::ones({1}));
};
TORCH_MODULE(Normalised);

static double validate(Normalised &model) {
  //=> torch::NoGradGuard no_grad;
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}

void trainAndValidate() {
  Normalised model;
  for (int epoch = 0; epoch < stepCount(); ++epoch) {
    model(nextBatch()).mean().backward();
    validate(model);
  }
}

void trainThroughGeneratedWeights(Encoder &generator, torch::nn::Linear &layer) {
  layer->weight = generator(nextBatch());
  layer(nextBatch()).mean().backward();
}

// Nothing here runs the layer, so other code may.
void generateWeights(Encoder &generator, torch::nn::Linear &layer) {
  layer->weight = generator(nextBatch());
}

// Only the probe is guarded, since the caller may train through the layer.
double generateAndProbe(Encoder &generator, torch::nn::Linear &layer) {
  layer->weight = generator(nextBatch());
  //=> torch::NoGradGuard no_grad;
  return total(layer(nextBatch())); // warning: tensor-missing-no-grad
}
