//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Calls of libraries' functions, and of methods of their objects.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

Mode modeSetBy(Behaviour Does, const Arguments &Args) {
  const Value *Flag = Args.find(0, "mode");
  const std::optional<bool> IsOn = truthOf(Flag, true);
  if (!IsOn)
    return Mode::Unknown;
  return *IsOn == (Does == Behaviour::NoGrad) ? Mode::Off : Mode::On;
}

void switchGradMode(Lowering &Out, const Value &Guard) {
  if (const Atom *Sets = Guard.T.sole(Kind::Guard); Sets && Sets->Second) {
    Out.emit(Opcode::SetMode).To = Mode(Sets->Detail);
    Out.W.SwitchesGradMode = true;
  }
}

/// The grad mode is per thread.
static Value runOnThread(Lowering &Out, const Value &Callee,
                         const Arguments &Args) {
  for (const Value &Shared : Args.withFirst(Callee).all())
    if (Shared.Where)
      Out.use(UseKind::Share,
              Shared.IsDirect ? Out.addressOf(Shared.Where) : Shared.Where);
  Out.emit(Opcode::EnterGuard).To = Mode::On;
  Value Result = Out.call(Callee, Args);
  Out.emit(Opcode::LeaveGuard);
  return Result;
}

static Value startThread(Lowering &Out, const Arguments &Args) {
  const Value *Target = Args.find(1, "target");
  if (!Target)
    return Out.callUnknown({Doubt::NoModel, "Thread"}, Args);
  Arguments Passed(Args.At);
  if (const Value *Given = Args.find(3, "args")) {
    const Atom *Tuple = Given->T.sole(Kind::Container);
    for (unsigned Position = 0;
         Tuple && Out.W.shape(*Tuple).Fields.count(Out.keyOf(Position));
         ++Position)
      Passed.Positional.push_back(
          Out.getEntry(*Tuple, *Given, Out.keyOf(Position)));
    if (Passed.Positional.empty())
      Passed.Spread.push_back(Out.nextOf(*Given, Args.At));
  }
  if (const Value *Named = Args.find(4, "kwargs"))
    Passed.NamedSpread.push_back(Named->T.sole(Kind::Container)
                                     ? Out.getEntry(*Named->T.begin(), *Named)
                                     : Value(Kind::Unknown));
  runOnThread(Out, *Target, Passed);
  return Kind::Inert;
}

/// A function for `map_location` mostly keeps the storage on the host, unless
/// it only calls cuda() or is made for a device that is chosen at run time.
static bool isFixedMapping(Lowering &Out, const Value &Where) {
  if (!Where.T.is(Kind::Function) && !Where.T.is(Kind::Closure))
    return false;
  if (all_of(Where.T, [&](Atom A) {
        const Definition &Mapping = Out.W.Names.Definitions[A.id<Definition>()];
        return Mapping.Body->is(Syntax::Call) &&
               Mapping.OwnAttributes.contains("cuda");
      }))
    return false;
  const Node *Given =
      Where.Written ? Where.Written->bare().child(Syntax::Arguments) : nullptr;
  return !Given || !Given->contains(Syntax::Name);
}

static Value loadCheckpoint(Lowering &Out, StringRef Name,
                            const Arguments &Args) {
  const Value *Where =
      Args.find(Name.ends_with("url") ? 2 : 1,
                Name.ends_with("file") ? "device" : "map_location");
  Operation Op;
  Op.Loads = Op.MayRequireGrad = true;
  Op.Extent = Size::Large;
  // With nothing there, each tensor returns to where it was saved from. For
  // published weights that is the host.
  Op.Target = Where && isFixedMapping(Out, *Where) ? Device::Host
                                                   : deviceOf(Out.W, Where);
  const Place Saved = Op.Target == Device::Unset && Name == "torch.load"
                          ? Out.value(Origin::Unknown)
                          : Place();
  Instruction &Load = Out.compute(Out.temporary(), Op,
                                  Saved ? ArrayRef(Saved) : ArrayRef<Place>());
  return {Kind::Opaque, Load.Dest};
}

static bool isModel(World &W, Atom A) {
  return A.K == Kind::Layer ||
         (A.K == Kind::Instance && W.isModule(A.id<ClassDefinition>())) ||
         (A.K == Kind::Container && W.shape(A).isModule());
}

static bool ownsOptimizer(World &W, Atom Model) {
  if (Model.K != Kind::Instance)
    return false;
  const auto Class = Model.id<ClassDefinition>();
  return any_of(W.lineageOf(Class), [&](ClassDefinitionId Next) {
    return any_of(W.Names.Classes[Next].Stored, [&](StringRef Name) {
      Slot &Stored = W.member(Class, Name).Value;
      W.watch(Stored);
      return Stored.Held.has(Kind::Optimizer);
    });
  });
}

static Value deepCopy(Lowering &Out, const Arguments &Args) {
  return Out.forEachAtom(Args[0], [&](Atom A, const Value &V) -> Value {
    Out.read(UseKind::Export, V, Access::GradFlag | Access::Layout);
    if (!isModel(Out.W, A))
      return A.isTracked() ? Kind::Unknown : A;
    Instruction &New = allocateWeights(Out);
    New.Op.Clones = true;
    const Place Twin = New.Dest;
    if (V.Where)
      Out.emit(Opcode::Copy, Twin / Pointee, V.object());
    // The copy of its optimizer has the new weights.
    if (ownsOptimizer(Out.W, A))
      Out.escape({A, Twin});
    return {A, Twin};
  });
}

static Value applyCustomOperator(Lowering &Out, const Arguments &Args) {
  Operation Op{Origin::Operator, Aliasing::MayAlias};
  Op.IsOpaque = true;
  SmallVector<Place, 2> Inputs;
  for (const Value &Arg : Args.all())
    if (!Arg.T.isPlain())
      Inputs.push_back(Out.placeOf(Arg));
  Out.callUnknown({Doubt::Indirect}, Args);
  return Inputs.empty() ? Value(Kind::Unknown)
                        : Value(Kind::Opaque,
                                Out.compute(Out.temporary(), Op, Inputs).Dest);
}

/// Only a pass that trains nothing is known to list tensors that are worth
/// freeing. Training lists its losses.
static std::optional<Value> runPipeline(Lowering &Out, const Arguments &Args) {
  if (truthOf(Args.find("forward_only")) != true)
    return std::nullopt;
  Out.callUnknown(Out.Blame, Args);
  Out.use(UseKind::MoveModel);
  Value Results = Out.makeContainer(Args.At, Shape::List);
  Out.putEntry(*Results.T.begin(), Results, {},
               runLayer(Out, LayerKind::Guarded, Value(), Arguments(Args.At)));
  return Results;
}

static void noteScripted(World &W, const Type &Compiled) {
  for (const Atom A : Compiled)
    if (A.K == Kind::Function || A.K == Kind::Closure)
      W.function(A.id<Definition>()).IsScripted = true;
    else if (A.K == Kind::Instance || A.K == Kind::Class)
      for (const ClassDefinitionId Class : W.lineageOf(A.id<ClassDefinition>()))
        for (const auto &[Name, Method] : W.Names.Classes[Class].Methods)
          W.function(Method).IsScripted |= Name != "__init__";
    else
      W.ScriptsUnknownModel = true;
}

static std::optional<Value> callTorch(Lowering &Out, Behaviour Does,
                                      StringRef Name, const Arguments &Args) {
  auto Event = [&](UseKind What) {
    Out.use(What);
    return Value(Kind::Inert);
  };
  switch (Does) {
  case Behaviour::Operator:
    if (Name.count('.') == 1 && Name.starts_with("torch."))
      return applyOperator(Out, lastPart(Name), Args);
    if (Name.starts_with("torch.linalg."))
      return applyOperator(Out, ("linalg_" + lastPart(Name)).str(), Args);
    return applyFunction(
        Out, Name.starts_with("einops") ? "rearrange" : lastPart(Name), Args);
  case Behaviour::Layer:
    return constructLayer(Out, Name, Args);
  case Behaviour::Layers:
  case Behaviour::NamedLayers:
    return makeLayers(
        Out, Does == Behaviour::Layers ? Shape::Layers : Shape::NamedLayers,
        Args);
  case Behaviour::Model:
    return loadModel(Out, Name, Args);
  case Behaviour::Scheduler:
    return Out.library("diffusers.SchedulerMixin");
  case Behaviour::SchedulerStep:
    Out.doubtCall(Args);
    return Value(Kind::Opaque, applyFunction(Out, "step", Args).Where);
  case Behaviour::Wraps:
  case Behaviour::Scripts:
  case Behaviour::Reweights:
    if (Does == Behaviour::Scripts)
      noteScripted(Out.W, Args[0].T);
    if (Does == Behaviour::Reweights)
      Out.W.set(Out.W.AltersModules);
    Out.use(UseKind::Unfollowed);
    // A compiler takes any function.
    return Does == Behaviour::Scripts || Name == "torch.compile"
               ? Args[0]
               : Out.asModel(Args[0]);
  case Behaviour::Parameter: {
    Out.escape(Args[0]);
    // The new parameter takes over its argument's storage.
    if (Args[0].Where)
      Out.use(UseKind::Data, Args[0].Where).Op.From = Origin::Parameter;
    const std::optional<Value> Owner =
        Out.W.takesReceiver(Out.Self.Of)
            ? std::optional(Out.load(Out.Def.Parameters[0].Name))
            : std::nullopt;
    return parameterOf(Out, Owner.value_or(Value()),
                       truthOf(Args.find(1, "requires_grad"), true) == true);
  }
  case Behaviour::Optimizer:
  case Behaviour::Scaler:
    for (const Value &Arg : Args.all())
      Out.escape(Arg);
    return Value(Kind::Optimizer);
  case Behaviour::ScalesLoss:
    Out.runHiddenCode(Out.Blame);
    return Value(Kind::Tensor,
                 applyFunction(Out, "mul", Arguments(Args.At, Args[0])).Where);
  case Behaviour::Launcher:
    Out.callUnknown(Out.Blame, Args);
    return Value(Kind::Unknown);
  case Behaviour::Distribution: {
    Value Made = Out.makeContainer(Args.At, Shape::Distribution);
    Out.putEntry(*Made.T.begin(), Made, Out.keyOf(0U),
                 applyFunction(Out, "distribution", Args));
    return Made;
  }
  case Behaviour::Device:
    return Value(Atom(Kind::Device,
                      deviceOf(Out.W, Args.find(0, "type")) == Device::Host));
  case Behaviour::Dtype:
    return Value(Kind::Dtype);
  case Behaviour::FromHost:
    return makeFromHost(Out, lastPart(Name), Args);
  case Behaviour::Backward:
  case Behaviour::Gradient:
    differentiate(Out, Args.all(), Args);
    return Value(Kind::Opaque, Out.value(Origin::Unknown));
  case Behaviour::Checkpoint: {
    Out.use(UseKind::ReadGradMode);
    Arguments Passed = Args.withoutFirst();
    erase_if(Passed.Named, [](const auto &Arg) {
      return isOneOf(Arg.first, "use_reentrant preserve_rng_state");
    });
    return Out.call(Args[0], Passed);
  }
  case Behaviour::Load:
    return loadCheckpoint(Out, Name, Args);
  case Behaviour::Save:
    Out.read(UseKind::Export, Args.all(), Access::Layout | Access::GradFlag);
    return Value(Kind::None);
  case Behaviour::Collective:
    if (Args.find("async_op"))
      return std::nullopt;
    [[fallthrough]];
  case Behaviour::Updates:
    Out.read(UseKind::Data, Args.all(), Access::Write);
    return Name.contains(".init.") ? Args[0] : Value(Kind::Inert);
  case Behaviour::Pipeline:
    return runPipeline(Out, Args);
  case Behaviour::PipelineChoice:
    return Out.library(anyFunctionThat(Behaviour::Pipeline));
  case Behaviour::SideStream:
    return Event(UseKind::SideStream);
  case Behaviour::Capture:
    Out.callUnknown({Doubt::NoModel, Name.str()}, Args);
    return Event(UseKind::Capture);
  case Behaviour::Synchronize:
    return Event(UseKind::Synchronize);
  case Behaviour::NoGrad:
  case Behaviour::EnableGrad:
  case Behaviour::SetGrad:
    return Value(Atom(Kind::Guard, unsigned(modeSetBy(Does, Args)),
                      Does == Behaviour::SetGrad));
  case Behaviour::ReadGrad:
    Out.use(UseKind::ReadGradMode);
    return Value(Kind::Plain);
  case Behaviour::Autocast:
    return Value(Kind::Autocast);
  default:
    return Name == "torch.autograd.Function.apply"
               ? std::optional(applyCustomOperator(Out, Args))
               : std::nullopt;
  }
}

/// An array that is made from a tensor on the host may be that very memory. The
/// conversion throws if the tensor has a graph.
static bool sharesStorage(StringRef Function) {
  return isOneOf(Function.split('.').first, "numpy cv2 scipy skimage sklearn");
}

/// It may replace any layer or method, and after the constructor any member.
static void storeUnderComputedName(Lowering &Out, const Value &Holder,
                                   const Value &V) {
  if (V.T.has(Kind::Layer) || V.T.has(Kind::Instance))
    Out.W.set(Out.W.AltersModules);
  if (any_of(V.T, [&](Atom A) { return Out.W.isFunction(A); }))
    Out.noteUnnamedReplacement(Holder.T);
  if (V.T.has(Kind::Container) && Holder.Where && Out.Def.Name != "__init__")
    Out.use(UseKind::Escape, Holder.Where);
}

static std::optional<Value> callPython(Lowering &Out, Behaviour Does,
                                       StringRef Name, const Arguments &Args) {
  const Atom *Word = Args.Positional.size() > 1
                         ? Args.Positional[1].T.sole(Kind::Text)
                         : nullptr;
  // An array of objects holds the tensors themselves.
  if (const Value *Dtype = Args.find("dtype");
      Dtype && Dtype->T == Out.library("builtins.object").T)
    return std::nullopt;
  switch (Does) {
  case Behaviour::Generic:
    if (any_of(Args.all(), [](const Value &V) { return V.T.isTracked(); }))
      return std::nullopt;
    [[fallthrough]];
  case Behaviour::Converts:
  case Behaviour::Prints:
  case Behaviour::NoEffect:
    // These keep no tensor, but a pipeline or a logger keeps its model.
    for (const Value &Arg : Args.all())
      if (Arg.T.is(Kind::Layer) && !Name.starts_with("builtins."))
        Out.escape(Arg);
    Out.read(UseKind::Export, Args.all(),
             Does != Behaviour::Converts ? Access::GradFlag
             : sharesStorage(Name)
                 ? Access::Layout | Access::Write | Access::GradFlag
                 : Access::None);
    return Value(Name.starts_with("builtins.") && Name != "builtins.open"
                     ? Kind::Plain
                     : Kind::Inert);
  case Behaviour::Suppress:
    return Value(Atom(Kind::Inert, true));
  case Behaviour::Exception:
    for (const Value &Arg : Args.all())
      Out.escape(Arg);
    return Value(Kind::Inert);
  case Behaviour::Number:
    Out.read(UseKind::Scalar, Args.all());
    return Value(Kind::Plain);
  case Behaviour::Query:
  case Behaviour::Range:
    if (Args[0].T.mayBeTensor() || Does == Behaviour::Range)
      Out.read(UseKind::Metadata, Args.all());
    return Value(Kind::Plain);
  case Behaviour::Same:
    if (truthOf(Args.find("requires_grad")) != false)
      return callOnTensor(Out, Args[0], "requires_grad_", Arguments(Args.At));
    return Args[0];
  case Behaviour::Cast:
    return Args.find(1, "val") ? std::optional(*Args.find(1, "val"))
                               : std::nullopt;
  case Behaviour::DeepCopy:
    return deepCopy(Out, Args);
  case Behaviour::GetAttribute:
    if (Word) {
      const Value Found = Out.attribute(Args[0], Out.W.word(*Word), Args.At);
      return Args.Positional.size() > 2 ? Out.anyOf({Found, Args[2]}) : Found;
    }
    // This is how a setting names a dtype, and seldom a function.
    if (const Atom *Package = Args[0].T.sole(Kind::Library);
        Package && Out.W.word(*Package) == "torch")
      return Out.anyOf({Kind::Dtype, Kind::Unknown});
    [[fallthrough]];
  case Behaviour::Reflect:
    if (Args[0].Where)
      Out.use(UseKind::Escape, Args[0].Where);
    if (Args.all().empty())
      Out.readVariables();
    if (Name == "builtins.vars")
      Out.noteUnnamedReplacement(Args[0].T);
    return std::nullopt;
  case Behaviour::ReadVariables:
    Out.readVariables();
    return std::nullopt;
  case Behaviour::SetAttribute:
    if (!Word) {
      storeUnderComputedName(Out, Args[0], Args[2]);
      return std::nullopt;
    }
    Out.storeAttribute(Args[0], Out.W.word(*Word), Args[2], nullptr);
    return Value(Kind::None);
  case Behaviour::Partial:
    return Out.defer(Shape::Partial, Args[0], Args.withoutFirst());
  case Behaviour::Thread:
    return startThread(Out, Args);
  case Behaviour::Executor:
    return Value(Kind::Executor);
  case Behaviour::Watch:
    Out.read(UseKind::Metadata, Args.all(), Access::Identity);
    Out.use(UseKind::WatchLifetime);
    return Name == "builtins.id" ? std::optional<Value>(Kind::Plain)
                                 : std::nullopt;
  case Behaviour::CollectorOff:
  case Behaviour::CollectorOn: {
    Instruction &I = Out.emit(Opcode::SetMode);
    I.Sets = Switch::Collector;
    I.To = Does == Behaviour::CollectorOn ? Mode::On : Mode::Off;
    return Value(Kind::None);
  }
  default:
    return std::nullopt;
  }
}

Value callLibrary(Lowering &Out, StringRef Name, const Arguments &Args) {
  // What replaces it mostly wraps it.
  if (Out.W.read(Out.W.replacement(Name)))
    Out.doubtCall(Args);
  const Behaviour Does = behaviourOf(Name);
  Out.Blame = {Doubt::NoModel, Name.str()};
  std::optional<Value> Result = callTorch(Out, Does, Name, Args);
  if (!Result)
    Result = callCollection(Out, Does, Args);
  if (!Result)
    Result = callPython(Out, Does, Name, Args);
  Out.Blame = {};
  return Result ? *Result
                : Out.callForResult({Doubt::NoModel, Name.str()}, Args);
}

static std::optional<Value> callOnOptimizer(Lowering &Out, StringRef Name,
                                            const Arguments &Args) {
  if (Name == "scale" && Args[0].Where)
    return applyArithmetic(Out, "*", Args[0], Kind::Plain, Args.At);
  if (Name == "load_state_dict") {
    loadState(Out, Args);
    return Value(Kind::None);
  }
  if (!isOneOf(Name, "step zero_grad update unscale_"))
    return std::nullopt;
  Out.use(Name == "zero_grad" ? UseKind::ZeroGrad : UseKind::Optimize);
  if (Name == "step" &&
      (Args[0].T.has(Kind::Closure) || Args[0].T.has(Kind::Function))) {
    Out.emit(Opcode::EnterGuard).To = Mode::On;
    Value Loss = Out.call(Args[0], Arguments(Args.At));
    Out.emit(Opcode::LeaveGuard).Of = {};
    if (Args[0].T.has(Kind::None))
      Loss.T.add(Kind::None);
    return Loss;
  }
  return Args.Positional.empty() || !Args[0].T.isTracked()
             ? std::optional<Value>(Kind::None)
             : std::nullopt;
}

/// Accelerate's prepare() gives a wrapper for each argument, and moves the
/// models among them.
static std::optional<Value> prepareModels(Lowering &Out,
                                          const Arguments &Args) {
  SmallVector<Value, 4> Wrapped;
  for (const Value &Arg : Args.Positional) {
    const bool IsModel =
        any_of(Arg.T, [&](Atom A) { return isModel(Out.W, A); });
    // The method may be another's, so no proof can rely on what it gives.
    Wrapped.push_back(IsModel ? Arg : Value());
    Wrapped.back().T.add(Kind::Unknown);
  }
  if (Wrapped.size() < 2 || !Args.Spread.empty() ||
      none_of(Wrapped, [](const Value &V) { return V.T.isTracked(); }))
    return std::nullopt;
  Out.callUnknown(Out.Blame, Args);
  Out.use(UseKind::MoveModel);
  return Out.makeTuple(Args.At, Wrapped);
}

/// Accelerate's gather() gives a new tensor with no graph, or on a single rank
/// its argument.
static Value gatherFromRanks(Lowering &Out, const Arguments &Args) {
  Out.doubtCall(Args);
  Operation Op;
  Op.Shape = ResultShape::Pointwise;
  Op.MayCutGraph = Op.MayBeOperand = true;
  return {Kind::Opaque,
          Out.compute(Out.temporary(), Op, Out.placeOf(Args[0])).Dest};
}

/// Goes by the method's name, where that belongs to a protocol of torch's.
static std::optional<Value> callOnUnknown(Lowering &Out, const Value &Object,
                                          StringRef Name,
                                          const Arguments &Args) {
  const SmallVector<Value, 4> All = Args.all();
  const bool GetsTracked =
      any_of(All, [](const Value &V) { return V.T.isTracked(); });
  if ((Name == "backward" || Name == "manual_backward") &&
      !Args.Positional.empty() && !Object.Where) {
    differentiate(Out, All, Args);
    return Value(Kind::None);
  }
  if (isOneOf(Name, "scale load_state_dict zero_grad") ||
      (Name == "step" && All.empty()))
    return callOnOptimizer(Out, Name, Args);
  if (Name == "prepare" && !Object.Where)
    return prepareModels(Out, Args);
  if (isOneOf(Name, "gather gather_for_metrics") && !Object.Where &&
      All.size() == 1 && Args[0].T.mayBeTensor() &&
      !Args[0].T.has(Kind::Container))
    return gatherFromRanks(Out, Args);
  if (Name == "eval" && All.empty())
    Out.use(UseKind::Evaluate);
  if (isLoggingMethod(Name) && !All.empty()) {
    Out.read(UseKind::Export, All, Access::Any);
    return Value(Kind::Unknown);
  }
  if (Object.Where && isOneOf(Name, "get pop items values keys copy")) {
    Out.read(UseKind::Metadata, Object, Access::Any);
    SmallVector<Value, 2> Either{partOf(Out, Object)};
    append_range(Either, drop_begin(Args.Positional, !Args.Positional.empty()));
    return Name == "keys" ? Value(Kind::Plain) : Out.anyOf(Either);
  }
  // NumPy's name for `dim` is `axis`.
  const bool IsOnlyTensors =
      Args.find("dim") ||
      isOneOf(Name, "to cuda cpu detach float half view reshape permute "
                    "transpose contiguous unsqueeze squeeze clone backward "
                    "item numpy tolist size dim numel new_zeros new_ones "
                    "new_empty new_full requires_grad_");
  if (!IsOnlyTensors &&
      (!Object.Where || isOneOf(Name, "add put split sort index_put")))
    return std::nullopt;
  // It may be another class's method of the same name.
  if (GetsTracked && !IsOnlyTensors)
    for (const Value &Arg : All)
      Out.escape(Arg);
  return callOnTensor(Out, Object, Name, Args);
}

Value callOnForeign(Lowering &Out, Atom A, const Value &Object, StringRef Name,
                    const Arguments &Args) {
  std::optional<Value> Result;
  Out.Blame = {Doubt::NoModel, Name.str()};
  switch (A.K) {
  case Kind::Tensor:
    Result = callOnTensor(Out, Object, Name, Args);
    break;
  case Kind::Layer:
    Result = Name == "forward"
                 ? runLayer(Out, LayerKind(A.Detail), Object, Args)
                 : callOnModule(Out, Object, Name, Args);
    if (Result || LayerKind(A.Detail) != LayerKind::Unknown)
      break;
    Out.noteLooseCall(Name);
    if (isModelPart(Name) && !Out.W.anyModuleDefines(Name)) {
      Result = runLayer(Out, LayerKind::Unknown, Object, Args);
      break;
    }
    // The model's own method, such as generate(), may hold its own guard.
    if (!Out.callUnknown(Out.Blame, Args, Object).Where ||
        Name.starts_with("register_") || Name == "add_module")
      return Kind::Unknown;
    Result = runLayer(Out, LayerKind::Guarded, Value(), Args);
    break;
  case Kind::Optimizer:
    Result = callOnOptimizer(Out, Name, Args);
    break;
  case Kind::Executor:
    if (Name == "submit" || Name == "map") {
      Arguments Passed = Args.withoutFirst();
      for (Value &Arg : Passed.Positional)
        Arg = Name == "map" ? Out.nextOf(Arg, Args.At) : Arg;
      Out.escape(runOnThread(Out, Args[0], Passed));
      Result = Kind::Unknown;
    }
    break;
  case Kind::Plain:
  case Kind::Inert:
  case Kind::Device:
    // An object of a library's that only reads may still keep what it is given.
    if (!isOneOf(Name, "append extend add insert put update setdefault choice "
                       "choices sample shuffle") ||
        none_of(Args.all(), [](const Value &V) { return V.T.isTracked(); })) {
      Out.read(UseKind::Export, Args.all(), Access::GradFlag);
      Result = A.K == Kind::Plain ? Kind::Plain : Kind::Inert;
    }
    break;
  case Kind::Guard:
    Out.emit(Opcode::SetMode).At = {};
    break;
  default:
    Out.noteLooseCall(Name);
    Out.HasAlteredModule |= altersModules(Name);
    Result = callOnUnknown(Out, Object, Name, Args);
    if (Result && Result->T.is(Kind::Tensor))
      Result->T.add(Kind::Opaque);
    if (Result && (Object.Where || !Result->T.isPlain()))
      Out.use(UseKind::Unfollowed);
  }
  Out.Blame = {};
  return Result ? *Result
                : Out.callForResult({Doubt::NoModel, Name.str()}, Args, Object);
}

} // namespace tensorlife::python
