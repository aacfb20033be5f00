// REQUIRES: torch-2
// RUN: %check_tensorlife %s
#include "Training.h"

double aLearnedMaskPicksTheLayout(torch::nn::Linear &bias, const Tensor &query) {
  const Tensor output = torch::scaled_dot_product_attention(query, query, query, bias(query)); // warning: tensor-missing-no-grad // note: not applied
  return total(output.view({6, 5, 4}));
}

double noMask(torch::nn::Linear &project, const Tensor &query) {
  //=> torch::NoGradGuard no_grad;
  return total(torch::scaled_dot_product_attention(project(query), query, query)); // warning: tensor-missing-no-grad
}
