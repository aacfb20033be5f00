//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// torch.nn's modules.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

namespace {

enum LayerTrait : uint8_t {
  HasWeights = 1 << 0,
  IsFused = 1 << 1,
  GivesPair = 1 << 2,
  MayReturnInput = 1 << 3,
  MayWriteInput = 1 << 4,
  IsOpaque = 1 << 5,
};

struct LayerInfo {
  LayerKind Which;
  unsigned Traits;
  StringRef Function = {}; ///< The one of torch's that does all its work.
};

} // namespace

static const LayerInfo &infoOf(LayerKind Which) {
  static constexpr LayerInfo Rows[] = {
      {LayerKind::Weighted, HasWeights},
      {LayerKind::Paired, HasWeights | GivesPair},
      {LayerKind::Fused, HasWeights | IsFused},
      {LayerKind::FusedAttention, HasWeights | IsFused | GivesPair},
      {LayerKind::Weightless, 0},
      {LayerKind::MaxPool1d, 0, "max_pool1d"},
      {LayerKind::Indexing, GivesPair, "max_pool_with_indices"},
      {LayerKind::Identity, MayReturnInput},
      {LayerKind::InPlace, MayReturnInput | MayWriteInput},
      {LayerKind::Loss, 0, "mse_loss"},
      {LayerKind::CrossEntropy, 0, "cross_entropy"},
      {LayerKind::Guarded, IsOpaque | MayWriteInput},
      {LayerKind::Unknown, IsOpaque | MayWriteInput | HasWeights}};
  return *find_if(Rows,
                  [&](const LayerInfo &Row) { return Row.Which == Which; });
}

Instruction &allocateWeights(Lowering &Out) {
  Instruction &New = Out.emit(Opcode::New, Out.temporary());
  New.Op.From = Origin::Model;
  return New;
}

static Value makeLayer(Lowering &Out, LayerKind Which,
                       ModelKind Form = ModelKind::Other) {
  if (Which == LayerKind::InPlace)
    Out.use(UseKind::InPlaceLayer);
  return {Atom(Kind::Layer, unsigned(Which), unsigned(Form)),
          (infoOf(Which).Traits & (HasWeights | IsOpaque)) == HasWeights
              ? allocateWeights(Out).Dest
              : Out.allocate()};
}

/// The argument that says how many features, channels or positions the layer
/// \p Name gives, or null.
static const Value *findOutputSize(StringRef Name, const Arguments &Args) {
  if (Name == "Linear")
    return Args.find(1, "out_features");
  if (Name.starts_with("Conv"))
    return Args.find(1, "out_channels");
  return Name.starts_with("Adaptive") && Name.contains("Pool")
             ? Args.find(0, "output_size")
             : nullptr;
}

Value constructLayer(Lowering &Out, StringRef Name, const Arguments &Args) {
  // The flag is at Position or later, and may also be set afterwards.
  auto MayAskFor = [&](StringRef Flag, size_t Position) {
    if (Out.W.Names.StoredOnOthers.contains(Flag))
      return true;
    if (const Value *Named = Args.find(Flag))
      return truthOf(Named) != false;
    return !Args.NamedSpread.empty() || !Args.Spread.empty() ||
           any_of(drop_begin(Args.Positional,
                             std::min(Position, Args.Positional.size())),
                  [](const Value &V) { return truthOf(&V) != false; });
  };
  for (const Value &Arg : Args.all())
    Out.escape(Arg);
  const LayerKind Which = layerNamed(Name);
  // The layer runs the project's code where that is not followed.
  if (any_of(Args.all(), [&](const Value &V) {
        return any_of(V.T, [&](Atom A) {
          return Out.W.isFunction(A) ||
                 (A.K == Kind::Instance &&
                  Out.W.isModule(A.id<ClassDefinition>()));
        });
      }))
    return makeLayer(Out, LayerKind::Unknown);
  if (truthOf(Args.find("affine"), true) == false ||
      truthOf(Args.find("elementwise_affine"), true) == false ||
      truthOf(Args.find("_freeze")) == true)
    return makeLayer(Out, LayerKind::Weightless);
  if (Name.contains("MaxPool") &&
      MayAskFor("return_indices", Name.contains("Adaptive")     ? 1
                                  : Name.contains("Fractional") ? 3
                                                                : 4))
    return makeLayer(Out, LayerKind::Indexing);
  if (endsInOne(Out.W, findOutputSize(lastPart(Name), Args)))
    return makeLayer(Out, Which, ModelKind::OneOutput);
  if (Which == LayerKind::Weightless || Which == LayerKind::Identity)
    return makeLayer(Out,
                     MayAskFor("inplace", positionOfInPlace(lastPart(Name)))
                         ? LayerKind::InPlace
                         : Which);
  // Only batch-first layers have the fast path, and a stack has its layer's.
  const bool MayFuse =
      MayAskFor("batch_first", 6) || any_of(Args.all(), [](const Value &V) {
        return is_contained(V.T, Atom(LayerKind::Fused));
      });
  if (Which == LayerKind::Fused && !MayFuse)
    return makeLayer(Out, LayerKind::Weighted);
  return makeLayer(Out, Which == LayerKind::FusedAttention && !MayFuse
                            ? LayerKind::Paired
                            : Which);
}

Value loadModel(Lowering &Out, StringRef Name, const Arguments &Args) {
  // An adapter wraps the model that it gets.
  for (const Value &Arg : Args.all())
    if (Arg.T.has(Kind::Layer) || Arg.T.has(Kind::Instance))
      Out.escape(Arg);
  const bool GetsParts =
      modelLoadedBy(Name) == ModelKind::Pipeline &&
      (!Args.NamedSpread.empty() ||
       !all_of(make_first_range(Args.Named), isLoadingOption));
  Instruction &New = mayLoadFrozen(Name) || GetsParts
                         ? Out.emit(Opcode::New, Out.temporary())
                         : allocateWeights(Out);
  New.Op.IsOpaque = true;
  Value Model(Atom(Kind::Layer, unsigned(LayerKind::Unknown),
                   unsigned(modelLoadedBy(Name))),
              New.Dest);
  if (deviceOf(Out.W, Args.find("device_map")) == Device::Accelerator)
    Out.use(UseKind::MoveModel).Subject = Model.object();
  return Model;
}

Value makeLayers(Lowering &Out, Shape::FormType Form, const Arguments &Args) {
  const Atom A(Kind::Container, Out.W.shapeAt(Args.At, Form));
  Value Layers(A, Out.allocate());
  for (const Value &Arg : Args.all())
    Out.forEachAtom(Arg, [&](Atom Given, const Value &V) {
      const Shape *Held =
          Given.K == Kind::Container ? &Out.W.shape(Given) : nullptr;
      if (Held && Held->Form == Shape::Dictionary)
        Out.putEntry(A, Layers, {}, Out.getEntry(Given, V));
      else if (Held && !Held->isModule())
        Out.extend(A, Layers, V, Args.At);
      else
        Out.putEntry(A, Layers, {}, Out.asModel(V));
      return Value(Kind::None);
    });
  return Layers;
}

Value parameterOf(Lowering &Out, const Value &Module, bool IsTrainable) {
  Operation Op{Origin::Parameter};
  Op.RequiresGrad = IsTrainable;
  Instruction &I = Out.compute(Out.temporary(), Op);
  I.Subject = Module.object();
  return {Kind::Tensor, I.Dest};
}

static Place hooksOf(Lowering &Out, const Value &Module) {
  return Module.object() / Out.W.P.field("#hooks") / Element;
}

void runHooks(Lowering &Out, const Value &Module, Value &Output) {
  if (!Out.W.read(Out.W.AltersModules))
    return;
  const SaveAndRestore Blamed(Out.Blame, {Doubt::Indirect});
  Out.use(UseKind::Unfollowed);
  if (Out.HasAlteredModule)
    Out.escape(Output);
  // It may put anything in the place of the output.
  if (Output.T.has(Kind::Tensor))
    Output.T.add(Kind::Plain);
  if (!Module.Where || !Output.T.mayBeTensor() ||
      Output.T.has(Kind::Container) ||
      !Out.W.Names.Mentioned.contains("register_forward_hook"))
    return;
  const Place Hook =
      Out.emit(Opcode::Copy, Out.temporary(), hooksOf(Out, Module)).Dest;
  const Place Result = Out.addressOf(Output.Where);
  Out.emit(Opcode::Call, Out.temporary(), {Hook, Place(), Place(), Result})
      .IsOptional = true;
}

/// A hook takes the module, its inputs and its output.
static void registerForwardHook(Lowering &Out, const Value &Module,
                                const Arguments &Args) {
  const Value &Hook = Args[0];
  const Atom A = *Hook.T.begin();
  const bool IsMethod = A.K == Kind::Method;
  if (!Module.Where || !Hook.T.sole(A.K) ||
      !is_contained({Kind::Function, Kind::Closure, Kind::Method}, A.K) ||
      Out.W.Names.Definitions[A.id<Definition>()].Parameters.size() !=
          3U + IsMethod) {
    Out.callUnknown({Doubt::Indirect}, Args);
    return;
  }
  SmallVector<Type, 4> Taken{Kind::Unknown, Kind::Unknown, Kind::Opaque};
  if (IsMethod)
    Taken.insert(Taken.begin(), Atom(Kind::Instance, A.Second));
  Out.W.function(A.id<Definition>()).IsCalled = true;
  Specialisation &Target = Out.W.specialise(A.id<Definition>(), Taken);
  Out.Self.Callees.push_back(&Target);
  const Place Callable = Hook.Where ? Hook.Where : Out.allocate();
  Out.emit(Opcode::Closure, Callable / Pointee / Code).Callee =
      FunctionId(Target.Number);
  Out.emit(Opcode::Copy, hooksOf(Out, Module), Callable);
}

/// Whether the result of \p Call goes into a variable, of which the function
/// reads only the `loss`.
static bool givesOnlyLoss(Lowering &Out, const Node &Call) {
  const ArrayRef<Node> Body = Out.Def.Body->subtree();
  const Node *Assignment = find_if(Body, [&](const Node &N) {
    return N.is(Syntax::Assignment) && N.child(Role::Right) == &Call;
  });
  if (Assignment == Body.end())
    return false;
  // Its reads end where the variable is assigned again.
  const StringRef Name = Out.text((*Assignment)[Role::Left]);
  bool ReadsLoss = false;
  for (const Node &N : make_range(&Call + Call.Size, Body.end())) {
    if (!N.is(Syntax::Name) || Out.text(N) != Name)
      continue;
    // A first child comes right after its parent.
    const Node &Around = *std::prev(&N);
    if (Around.is(Syntax::Assignment))
      break;
    if (!Around.is(Syntax::Attribute) || Out.text(Around[Role::Name]) != "loss")
      return false;
    ReadsLoss = true;
  }
  return ReadsLoss;
}

/// A module that drops the result of a part, which it gives what may be a
/// dictionary, has that part store the result there.
static bool fillsItsInput(Lowering &Out, const Arguments &Args) {
  return Out.Def.Owner && Out.W.isModule(Out.Def.Owner) &&
         Args.At.is(Syntax::Call) &&
         std::prev(&Args.At)->is(Syntax::Expression) &&
         !Args[0].T.is(Kind::Tensor);
}

/// Whether one of \p Layers, or of the layers in them, has one output.
static bool hasOneOutput(World &W, const Type &Layers) {
  auto IsOne = [](Atom A) {
    return A.K == Kind::Layer && ModelKind(A.Second) == ModelKind::OneOutput;
  };
  return any_of(Layers, [&](Atom A) {
    return A.K == Kind::Container ? any_of(W.shape(A).Entries.Held, IsOne)
                                  : IsOne(A);
  });
}

Value runLayer(Lowering &Out, LayerKind Which, const Value &Layer,
               const Arguments &Args) {
  const Atom *Model = Layer.T.sole(Kind::Layer);
  const ModelKind Whole = Model ? ModelKind(Model->Second) : ModelKind::Other;
  const LayerInfo &Info =
      infoOf(Whole == ModelKind::Pipeline ? LayerKind::Guarded : Which);
  if (!Info.Function.empty())
    return applyFunction(Out, Info.Function, Args);
  auto Has = [&](unsigned Traits) { return (Info.Traits & Traits) != 0; };

  SmallVector<Place, 2> Inputs;
  for (const Value &Arg : Args.all()) {
    // The layer may return the very container, or keep it.
    if (Arg.T.has(Kind::Container) && !Arg.IsFresh &&
        Has(IsOpaque | MayReturnInput))
      Out.escape(Arg);
    if (Has(IsOpaque) && Arg.T.isTracked() && !Arg.T.mayBeTensor() &&
        !Arg.T.has(Kind::Container))
      Out.escape(Arg);
    else if (Arg.Where || (Inputs.empty() && !Arg.T.isPlain()))
      Inputs.push_back(Out.placeOf(Arg));
  }
  if (Inputs.empty())
    Inputs.push_back(Out.value(Origin::Unknown));
  if (Has(IsOpaque))
    Out.use(UseKind::OpaqueInput, Inputs);

  Operation Op{Origin::Model};
  Op.RequiresGrad = Has(HasWeights);
  if (Has(IsFused))
    Out.runHiddenCode({Doubt::NoModel, "torch._native_multi_head_attention"});
  Op.IsOpaque = Has(IsOpaque);
  if (!Has(HasWeights | IsOpaque))
    Op = {Origin::Operator,
          Has(MayReturnInput) ? Aliasing::MayAlias : Aliasing::Copy};
  Op.AddsAxis = hasOneOutput(Out.W, Layer.T);
  auto Run = [&](Kind Result) {
    Instruction &I = Out.compute(Out.temporary(), Op, Inputs);
    I.Subject = Layer.object();
    I.Accesses = Has(MayWriteInput) ? Access::Write : Access::None;
    return Value(Result, I.Dest);
  };
  Value Output = Run(Has(IsOpaque) ? Kind::Opaque : Kind::Tensor);
  // It gives pictures or sound, which are mostly no tensors.
  if (Whole == ModelKind::Pipeline)
    return Out.callUnknown({Doubt::Indirect}, Args);
  // A language model's output holds its scores beside the loss.
  if (Whole == ModelKind::Language) {
    Output.Traits = Trait::OfLanguageModel;
    if (givesOnlyLoss(Out, Args.At))
      Out.read(UseKind::PerToken, Output);
  }
  if (Has(IsOpaque) && fillsItsInput(Out, Args))
    Out.escape(Output);
  runHooks(Out, Layer, Output);
  return Has(GivesPair) ? Out.makeTuple(Args.At, {Output, Run(Kind::Opaque)}, 4)
                        : Output;
}

std::optional<Value> runCriterion(Lowering &Out, const Arguments &Args) {
  SmallVector<Place, 2> Inputs;
  for (const Value &Arg : Args.all()) {
    if (any_of(Arg.T, [](Atom A) {
          return A.K > Kind::Opaque || A.K == Kind::Function ||
                 A.K == Kind::Package;
        }))
      return std::nullopt;
    if (Arg.Where)
      Inputs.push_back(Arg.Where);
  }
  if (Inputs.empty())
    return std::nullopt;
  // It is taken to keep none of them, which is enough for a finding and not for
  // a proof.
  for (const Place &Input : Inputs)
    Out.use(UseKind::Glimpse, Input);
  Out.use(UseKind::OpaqueInput, Inputs).Accesses = Access::Any;
  Out.use(UseKind::Unfollowed);
  if (Args[0].has(Trait::Rows) && Args[1].has(Trait::Flat))
    Out.read(UseKind::PerToken, Args[0]);
  Operation Op{Origin::Model};
  Op.RequiresGrad = Op.IsOpaque = Op.SparesOperands = true;
  Instruction &Run = Out.compute(Out.temporary(), Op, Inputs);
  Run.Accesses = Access::Write;
  return Value(Kind::Opaque, Run.Dest);
}

/// Whether the code of one of the project's \p Layers may ask for a graph.
static bool looksAtGraphs(World &W, const Type &Layers) {
  auto Asks = [&](ClassDefinitionId Id) {
    const ClassDefinition &Class = W.Names.Classes[Id];
    return any_of(Class.Whole->subtree(), [&](const Node &N) {
      return N.is(Syntax::Attribute) &&
             isOneOf(W.Names.text(W.Names.Definitions[Class.Parent].File,
                                  N[Role::Name]),
                     "requires_grad grad_fn is_leaf grad backward retain_grad "
                     "register_hook");
    });
  };
  return any_of(Layers, [&](Atom A) {
    return A.K == Kind::Instance &&
           any_of(W.lineageOf(A.id<ClassDefinition>()), Asks);
  });
}

Value runLayers(Lowering &Out, Atom A, const Value &Layers,
                const Arguments &Args) {
  const Value Layer = Out.getEntry(A, Layers);
  if (Layer.T.empty())
    return {};
  // torch's own layers count as one, which freezing the whole does affect.
  unsigned Traits = Layer.T.has(Kind::Opaque) ? IsOpaque : 0;
  for (const Atom Part : Layer.T)
    if (Part.K == Kind::Layer)
      Traits |= infoOf(LayerKind(Part.Detail)).Traits;
  if (is_contained(Layer.T, Atom(LayerKind::MaxPool1d)))
    Out.runHiddenCode({Doubt::NoModel, "torch.nn.MaxPool1d"});
  Value Output = Args[0];
  if (Layer.T.has(Kind::Layer) || Traits & IsOpaque) {
    Output = runLayer(Out,
                      Traits & IsOpaque     ? LayerKind::Unknown
                      : Traits & IsFused    ? LayerKind::Fused
                      : Traits & HasWeights ? LayerKind::Weighted
                                            : LayerKind::Identity,
                      Layers, Args);
    // Any of them may come last.
    if (Traits & GivesPair)
      Output.T = Kind::Opaque;
    if (Traits & MayReturnInput)
      Out.read(UseKind::Metadata, Args.all(), Access::Write);
    runHooks(Out, Value(LayerKind::Unknown, Layer.Where), Output);
  }
  Value Own = Layer;
  Own.T = Layer.T.filtered([&](Atom Part) {
    return Part.K == Kind::Instance ||
           (Part.K == Kind::Container && !is_contained(Out.Iterating, Part) &&
            !(Part == A));
  });
  if (Own.T.empty())
    return Output;
  // Their order is not known, so each gets the input and torch's output.
  Out.Iterating.push_back(A);
  const Value Input =
      Layer.T.has(Kind::Layer) ? Out.anyOf({Args[0], Output}) : Output;
  // They are alternatives, since one that nests these very layers would
  // otherwise never return.
  const Value Result = Out.call(Own, Arguments(Args.At, Input));
  Out.Iterating.pop_back();
  // What one gives may go on to any other.
  Out.read(UseKind::Metadata, Result,
           looksAtGraphs(Out.W, Own.T) ? Access::Any : Access::Write);
  return Layer.T.has(Kind::Layer) ? Out.anyOf({Result, Output}) : Result;
}

static Value listOf(Lowering &Out, const Node &Site, const Value &Item,
                    bool WithNames) {
  const Value Entries =
      Out.makeContainer(Site, WithNames ? Shape::Dictionary : Shape::List, 5);
  Out.putEntry(*Entries.T.begin(), Entries, {}, Item);
  return WithNames ? callOnContainer(Out, *Entries.T.begin(), Entries, "items",
                                     Arguments(Site))
                   : Entries;
}

/// Any one of the buffers of \p Module. Those that its class registers are its
/// members, and those of its parts are out of sight.
static Value bufferOf(Lowering &Out, const Value &Module, const Node &Site) {
  if (Module.Where)
    Out.escape(Module);
  SmallVector<Value, 4> Buffers{
      parameterOf(Out, Module, /*IsTrainable=*/false)};
  // `next(self.buffers()).device` asks where the module is, and reads no data.
  const Node *Next = Site.subtree().end();
  const bool AsksForSetting = Next < Out.Def.Whole->subtree().end() &&
                              Next->As == Role::Name &&
                              isOneOf(Out.text(*Next), "device dtype");
  if (const Atom *Object = Module.T.sole(Kind::Instance);
      Object && !AsksForSetting)
    for (const ClassDefinitionId Class :
         Out.W.lineageOf(Object->id<ClassDefinition>()))
      for (const StringRef Name : Out.W.Names.Classes[Class].Buffers)
        if (const Value Member = Out.attribute(Module, Name, Site);
            Member.T.mayBeTensor())
          Buffers.emplace_back(Kind::Tensor, Member.Where);
  return Out.anyOf(Buffers);
}

void loadState(Lowering &Out, const Arguments &Args) {
  Out.read(truthOf(Args.find(2, "assign")) == false ? UseKind::LoadInto
                                                    : UseKind::Escape,
           Args[0]);
}

std::optional<Value> callOnModule(Lowering &Out, const Value &Module,
                                  StringRef Name, const Arguments &Args) {
  const bool WithNames = Name.consume_front("named_");
  const StringRef OnParts = methodRunOnParts(Name);
  if (!OnParts.empty() && Out.W.anyModuleDefines(OnParts)) {
    Out.runHiddenCode();
    Out.escape(Module);
  }
  if (OnParts == "train") {
    const Value *Flag = Args.find(0, "mode");
    if (Name == "eval" || truthOf(Flag, true) == false) {
      Out.use(UseKind::Evaluate);
    } else if (!truthOf(Flag, true) && Flag->Written) {
      Out.noteTested(*Flag->Written);
      Out.use(UseKind::ChooseMode);
    }
    return Module;
  }
  if (OnParts == "_apply") {
    const Value *Where = Args.find(0, "device");
    const Device To = Name == "cuda"                  ? Device::Accelerator
                      : isOneOf(Name, "cpu to_empty") ? Device::Host
                      : Name == "to" && Where && !isDtype(Out, *Where)
                          ? deviceOf(Out.W, Where)
                          : Device::Unset;
    if (To != Device::Unset)
      Out.use(To == Device::Host ? UseKind::OffloadModel : UseKind::MoveModel)
          .Subject = Module.object();
    return Module;
  }
  if (Name == "parameters" || Name == "buffers")
    return listOf(Out, Args.At,
                  Name == "buffers" ? bufferOf(Out, Module, Args.At)
                                    : parameterOf(Out, Module),
                  WithNames);
  // A part stands for the whole.
  if (Name == "modules" || Name == "children")
    return listOf(Out, Args.At, Value(LayerKind::Unknown, Module.Where),
                  WithNames);
  if (Name == "requires_grad_") {
    if (truthOf(Args.find(0, "requires_grad"), true) != true)
      Out.read(UseKind::Freeze, parameterOf(Out, Module));
    return Module;
  }
  if (Name == "zero_grad") {
    Out.use(UseKind::ZeroGrad);
    return Value(Kind::None);
  }
  // As with modules(), one part stands for all that the function gets.
  if (Name == "apply" &&
      all_of(Args[0].T, [&](Atom A) { return Out.W.isFunction(A); }))
    Out.call(Args[0],
             Arguments(Args.At, Value(LayerKind::Unknown, Module.Where)));
  if (Name == "state_dict" || Name == "apply") {
    Out.callUnknown({Doubt::NoModel, Name.str()}, Args, Module);
    return Name == "apply" ? Module : Value(Kind::Unknown);
  }
  if (Name == "load_state_dict") {
    loadState(Out, Args);
    return Value(Kind::Inert);
  }
  if (Name == "register_forward_hook") {
    registerForwardHook(Out, Module, Args);
    return Value(Kind::Inert);
  }
  return std::nullopt;
}

} // namespace tensorlife::python
