//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The facts for calls of Python's built-ins and of torch.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_MODELS_MODELS_H
#define TENSORLIFE_FRONTEND_PYTHON_MODELS_MODELS_H

#include "frontend/python/lowering/Lowering.h"
#include "frontend/python/models/Library.h"

namespace tensorlife::python {

// Builtins.cpp
/// The mode that a call of no_grad() or its like asks for.
Mode modeSetBy(Behaviour Does, const Arguments &Args);
/// What set_grad_enabled() does as a statement of its own.
void switchGradMode(Lowering &Out, const Value &Guard);
Value callLibrary(Lowering &Out, llvm::StringRef Name, const Arguments &Args);
/// A method of an object whose class is not the project's, nor a container's.
Value callOnForeign(Lowering &Out, Atom A, const Value &Object,
                    llvm::StringRef Name, const Arguments &Args);

// Collections.cpp
std::optional<Value> callCollection(Lowering &Out, Behaviour Does,
                                    const Arguments &Args);
Value makeNamedTuple(Lowering &Out, Atom Class, const Arguments &Args);
std::optional<unsigned> positionOfLabel(llvm::StringRef Labels,
                                        llvm::StringRef Name);
Value callOnContainer(Lowering &Out, Atom A, const Value &Container,
                      llvm::StringRef Name, const Arguments &Args);

// Tensors.cpp
/// The receiver of a method is the first of \p Args. There is no value if torch
/// has no such operator.
std::optional<Value> applyOperator(Lowering &Out, llvm::StringRef Name,
                                   const Arguments &Args);
Value applyFunction(Lowering &Out, llvm::StringRef Name, const Arguments &Args);
Value applyArithmetic(Lowering &Out, llvm::StringRef Symbol, const Value &Left,
                      const Value &Right, const Node &N);
Value indexTensor(Lowering &Out, const Value &Tensor, const Node &Subscript);
/// An entry or a member of an opaque value, or a row of a tensor.
Value partOf(Lowering &Out, const Value &Whole, llvm::StringRef Label = {});
/// The one piece of a split that a rank takes, which is a small view.
Value shardOf(Lowering &Out, const Value &Piece, const Node &Written);
Value makeFromHost(Lowering &Out, llvm::StringRef Name, const Arguments &Args);
void mutate(Lowering &Out, const Value &Target, llvm::ArrayRef<Value> Operands,
            bool CutsGraph = false);
/// Whether \p Size is given, and is 1 or a tuple that ends in 1.
bool endsInOne(World &W, const Value *Size);
/// Where a device argument puts a tensor.
Device deviceOf(World &W, const Value *Argument);
/// Whether the code shows an argument of to() to be a dtype, and no device.
bool isDtype(Lowering &Out, const Value &Argument);
/// The settings of a tensor that is to be on the same device as \p Model.
Place settingsOf(Lowering &Out, const Value &Model);

// TensorMethods.cpp
Value attributeOfTensor(Lowering &Out, const Value &Tensor,
                        llvm::StringRef Name);
bool storeOnTensor(Lowering &Out, const Value &Tensor, llvm::StringRef Name,
                   const Value &V, const Node *Target);
std::optional<Value> callOnTensor(Lowering &Out, const Value &Tensor,
                                  llvm::StringRef Name, const Arguments &Args);
void differentiate(Lowering &Out, llvm::ArrayRef<Value> Results,
                   const Arguments &Args);

// Layers.cpp
/// A new object that is known to have trainable weights of its own.
Instruction &allocateWeights(Lowering &Out);
Value constructLayer(Lowering &Out, llvm::StringRef Name,
                     const Arguments &Args);
/// A ready-made model, whose code is out of sight.
Value loadModel(Lowering &Out, llvm::StringRef Name, const Arguments &Args);
void loadState(Lowering &Out, const Arguments &Args);
Value makeLayers(Lowering &Out, Shape::FormType Form, const Arguments &Args);
Value runLayer(Lowering &Out, LayerKind Which, const Value &Layer,
               const Arguments &Args);
/// For unknown code whose result is differentiated. There is no value unless it
/// gets tensors, and nothing else that is tracked.
std::optional<Value> runCriterion(Lowering &Out, const Arguments &Args);
Value runLayers(Lowering &Out, Atom A, const Value &Layers,
                const Arguments &Args);
void runHooks(Lowering &Out, const Value &Module, Value &Output);
Value parameterOf(Lowering &Out, const Value &Module, bool IsTrainable = true);
/// The methods that torch.nn.Module gives to all modules.
std::optional<Value> callOnModule(Lowering &Out, const Value &Module,
                                  llvm::StringRef Name, const Arguments &Args);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_MODELS_MODELS_H
