//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What Python's libraries do, by their dotted names.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_MODELS_LIBRARY_H
#define TENSORLIFE_FRONTEND_PYTHON_MODELS_LIBRARY_H

#include "frontend/python/types/Type.h"
#include "ir/Instruction.h"

namespace tensorlife::python {

/// \p Words are separated by spaces.
bool isOneOf(llvm::StringRef Name, llvm::StringRef Words);
llvm::StringRef lastPart(llvm::StringRef DottedName);

/// What a call of a library's function or class does.
enum class Behaviour : uint8_t {
  Unknown,
  Operator, ///< One of torch's, by the last part of its name.
  Layer,
  Converts,  ///< Takes the numbers out of tensors, and keeps none.
  Prints,    ///< The same, but may show whether a tensor has a graph.
  Generic,   ///< Converts, unless it gets a tensor or a holder, which it may
             ///< return.
  Number,    ///< Gives the one number in a tensor.
  Query,     ///< Looks at no more than a type or a size.
  Updates,   ///< Changes tensors in place, and records nothing.
  Same,      ///< Gives its first argument back, for all that we follow.
  Cast,      ///< The same for its second.
  Wraps,     ///< As Same, for a model whose calls it then takes part in.
  Scripts,   ///< The same, and compiles it with TorchScript.
  Reweights, ///< The same, and makes it store a new weight on each run.

  // Containers.
  List,
  Set,
  Tuple,
  Dictionary,
  DefaultDictionary,
  Deque,
  NamedTupleClass,
  ShallowCopy,
  DeepCopy,
  Pick,
  Iterate,
  Next,
  Zip,
  Enumerate,
  Map,
  Sum,
  Absolute,
  Extreme,
  Length,
  Range,

  // Objects and functions.
  GetAttribute,
  SetAttribute,
  Reflect,
  ReadVariables,
  Partial,
  Super,
  Thread,
  Executor,
  Watch,
  Exception,
  Suppress,

  // Modes.
  NoGrad,
  EnableGrad,
  SetGrad,
  ReadGrad,
  Autocast,
  NoEffect,
  CollectorOff,
  CollectorOn,

  // torch.
  Backward,
  Gradient,
  Checkpoint,
  Parameter,
  Layers,
  NamedLayers,
  Model,
  Scheduler,     ///< Makes one of diffusers' schedulers of noise.
  SchedulerStep, ///< Computes with tensors, and may keep them for a later step.
  Optimizer,
  Scaler,
  ScalesLoss, ///< A context manager that gives a multiple of its argument.
  Launcher,   ///< An object that runs training's steps, and is no tensor.
  Distribution,
  Device,
  Dtype,
  FromHost,
  Load,
  Save,
  SideStream,
  Capture,
  Synchronize,
  Collective,
  Pipeline,       ///< Runs a model on several batches, and lists their results.
  PipelineChoice, ///< Gives such a function.
};

Behaviour behaviourOf(llvm::StringRef Name);
/// The name in one of the table's rows for \p Does.
llvm::StringRef anyFunctionThat(Behaviour Does);
/// The type of \p Name if it is a constant, such as torch.float16.
std::optional<Atom> constantNamed(llvm::StringRef Name);
LayerKind layerNamed(llvm::StringRef Name);
/// Where the layer \p Name takes `inplace`, or else a position past any other.
unsigned positionOfInPlace(llvm::StringRef Name);

/// Whether the table has rows under the top-level package \p Name.
bool isKnownLibrary(llvm::StringRef Name);
bool isTensorClass(llvm::StringRef Name);
ModelKind modelLoadedBy(llvm::StringRef Name);
bool mayLoadFrozen(llvm::StringRef Name);
/// Whether a pipeline's loader takes \p Name as an option, and not as a part.
bool isLoadingOption(llvm::StringRef Name);
bool isModuleBase(llvm::StringRef Name);
/// Whether \p Name is the base of modules that have no weights.
bool isMetricBase(llvm::StringRef Name);
/// Whether \p Name is from another framework, whose modules look like torch's.
bool isOtherFramework(llvm::StringRef Name);
/// Whether a file's \p Text names torch, or imports a library that is built on
/// it.
bool mentionsTorch(llvm::StringRef Text);
/// Whether it imports another framework, and does not name torch.
bool usesOtherFramework(llvm::StringRef Text);
/// Whether \p Name is a submodule of ready-made models, or a method of theirs
/// that is a part of the forward pass and holds no guard.
bool isModelPart(llvm::StringRef Name);
/// A base that brings no behaviour, such as abc.ABC.
bool isEmptyBase(llvm::StringRef Name);
bool isOutOfMemoryError(llvm::StringRef Name);

/// What a decorator does to the function under it.
enum class Decoration : uint8_t {
  Unknown,
  Transparent,
  Static,
  ClassMethod,
  Property,
  CachedProperty,
  ContextManager,
  Memoise,
  Dispatch, ///< Other functions may be registered to take its calls.
  Record
};
Decoration decorationOf(llvm::StringRef Name);

/// Whether every library's method \p Name only reports its arguments.
bool isLoggingMethod(llvm::StringRef Name);

/// Whether every library's function or method \p Name is done with its first
/// argument when it returns.
bool exhaustsIterable(llvm::StringRef Name);

/// Whether \p Name is a keyword of diffusers' pipelines, which hold a guard.
bool isPipelineOption(llvm::StringRef Name);

/// Whether code that uses \p Name may change what running a module does.
bool altersModules(llvm::StringRef Name);

/// The method that a module's method \p Name calls on each of its parts, if
/// any.
llvm::StringRef methodRunOnParts(llvm::StringRef Name);

bool isSpecialName(llvm::StringRef Name);

/// Whether each use of the special method \p Name is followed or counts as
/// unknown code, or else the method only gives plain data.
bool isModelledMethod(llvm::StringRef Name);

/// Whether Python may call the special method \p Name where no call of it is
/// followed.
bool isImplicitMethod(llvm::StringRef Name);

/// Whether the library \p Name runs statements that it gets as strings.
bool runsCodeInStrings(llvm::StringRef Name);

/// Whether pytest would collect the file, or it lies in a folder of tests.
/// \p Path starts at the top of the project.
bool isTestFile(llvm::StringRef Path);

/// A method that a framework calls on its subclasses.
struct Hook {
  llvm::StringLiteral Base; ///< The last part of the class's name.
  llvm::StringLiteral Method;
  Mode Runs;
  bool IsDifferentiated;  ///< Its result, or the "loss" in that.
  bool GetsModel = false; ///< As its first argument.

  /// Whether an epoch has ended that another may follow.
  bool endsEpoch() const {
    return Method.ends_with("epoch_end") && !Method.contains("test");
  }
};
const Hook *findHook(llvm::StringRef Base, llvm::StringRef Method);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_MODELS_LIBRARY_H
