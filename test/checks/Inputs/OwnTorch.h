// A project's own function in libtorch's namespace.
#pragma once

#include "Training.h"

namespace torch::extras {
inline Tensor noisy(const Tensor &input) { return torch::GradMode::is_enabled() ? input + 1 : input; }
} // namespace torch::extras
