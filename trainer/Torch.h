//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The parts of libtorch that the trainer uses. The build precompiles them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_TORCH_H
#define TENSORLIFE_TRAINER_TORCH_H

#include <c10/util/ScopeExit.h>
#include <torch/cuda.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adamw.h>
#include <torch/serialize/archive.h>
#include <torch/utils.h>
#include <torch/version.h>

#endif // TENSORLIFE_TRAINER_TORCH_H
