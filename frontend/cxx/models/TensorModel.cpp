//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Operators on tensors, and the settings and boxes around them.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"

using namespace clang;

namespace tensorlife {

Place modelSettings(Emitter &Out, Exprs Parts, bool RequiresGrad) {
  Operation Op{Origin::Settings};
  Op.RequiresGrad = RequiresGrad;
  SmallVector<Place, 0> Settings;
  for (const Expr *Part : Parts) {
    if (Out.kindOf(Part) == TypeKind::Settings && Out.place(Part))
      Settings.push_back(Out.place(Part));
    else if (className(Part->getType()) == "basic_string" ||
             Part->IgnoreParenImpCasts()->getType()->isArrayType())
      Op.Target = constantDevice(Out, Part) == Device::Host
                      ? Device::Host
                      : Device::Accelerator;
  }
  Instruction &Made = Out.compute(Out.temporary(), Op);
  Made.Settings = ArrayRef(Settings);
  return Made.Dest;
}

static bool mentions(const Stmt *S, ArrayRef<StringRef> Names) {
  const auto *Ref = dyn_cast_or_null<DeclRefExpr>(S);
  return (Ref && isOneOf(nameOf(Ref->getDecl()), Names)) ||
         (S && !isa<ConditionalOperator>(S) &&
          any_of(S->children(),
                 [&](const Stmt *Child) { return mentions(Child, Names); }));
}

static bool isElementType(const Expr *E) {
  const auto *Enum = E->getType()->getAs<EnumType>();
  return (Enum && nameOf(Enum->getDecl()) == "ScalarType") ||
         className(E->getType()) == "TypeMeta";
}

/// The size of the elements that the factory \p C makes with \p Options, which
/// may be null. Zero if their type is not in sight.
static uint8_t elementBytes(const CallSite &C, const Expr *Options) {
  static const std::pair<uint8_t, SmallVector<StringRef>> Types[] = {
      {1, {"kBool", "kByte", "kChar", "kInt8", "kUInt8"}},
      {2, {"kHalf", "kFloat16", "kBFloat16", "kShort", "kInt16"}},
      {4, {"kFloat", "kFloat32", "kInt", "kInt32"}},
      {8, {"kDouble", "kFloat64", "kLong", "kInt64"}}};
  for (const auto &[Bytes, Names] : Types)
    if (mentions(Options, Names))
      return Bytes;
  const bool MayNameType =
      Options &&
      anyWithin(Options->IgnoreUnlessSpelledInSource(), [](const Stmt *S) {
        const auto *Part = dyn_cast<Expr>(S);
        return Part && (isElementType(Part) ||
                        (className(Part->getType()) == "TensorOptions" &&
                         isa<DeclRefExpr, MemberExpr, CallExpr>(Part)));
      });
  return !MayNameType && !C.Receiver &&
                 isOneOf(C.Name, {"empty", "zeros", "ones", "rand", "randn"})
             ? sizeof(float)
             : 0;
}

/// Whether \p E is options that are not seen to leave requires_grad off.
static bool mayRequireGrad(Emitter &Out, const Expr *E) {
  return Out.kindOf(E) == TypeKind::Settings &&
         anyWithin(E, [&](const Stmt *S) {
           const auto *Part = dyn_cast<Expr>(S);
           if (!Part || className(Part->getType()) != "TensorOptions")
             return false;
           if (const auto *Call = dyn_cast<CallExpr>(Part))
             return !Call->getDirectCallee() ||
                    !isLibrary(Call->getDirectCallee()) ||
                    !isTorch(Call->getDirectCallee()) ||
                    nameOf(Call->getDirectCallee()) == "requires_grad";
           if (!isa<DeclRefExpr, MemberExpr>(Part))
             return false;
           const ValueDecl *Named = namedValue(Part);
           const Expr *Source = Out.Shape.sourceOf(Named);
           return !Source || Out.Shape.isModified(Named) ||
                  !(Source->getEndLoc() < Part->getBeginLoc()) ||
                  mayRequireGrad(Out, Source);
         });
}

/// The call of a function or method called one of \p Names that \p E is, if
/// any.
static const CallExpr *callOf(const Expr *E, ArrayRef<StringRef> Names) {
  const auto *Call = dyn_cast<CallExpr>(E->IgnoreUnlessSpelledInSource());
  return Call && isOneOf(nameOf(Call->getDirectCallee()), Names) ? Call
                                                                 : nullptr;
}

/// Whether \p C multiplies with a batch of transposed matrices, as attention
/// does for its scores.
static bool computesScores(Emitter &Out, const CallSite &C) {
  const CallExpr *Swap = isOneOf(C.Name, {"matmul", "bmm"})
                             ? callOf(C.Args.back(), {"transpose"})
                             : nullptr;
  // The axes 0 and 1 are those of a single matrix, such as a weight.
  return Swap && all_of(drop_begin(Swap->arguments(), Swap->getNumArgs() - 2),
                        [&](const Expr *Axis) {
                          return constantOf(Out, Axis).value_or(0) != 0;
                        });
}

namespace {

class TensorCall {
public:
  TensorCall(Emitter &Out, const CallSite &C)
      : Out(Out), C(C),
        Self(Out.kindOf(C.ObjectType) == TypeKind::Tensor ? C.Object
                                                          : Place()) {
    if (Self)
      Tensors.push_back(Self);
    for (const Expr *Arg : C.Args) {
      if (const Place Where = Out.isTracked(Arg) ? Out.place(Arg) : Place())
        (Out.kindOf(Arg) == TypeKind::Settings ? Settings : Tensors)
            .push_back(Where);
    }
  }

  Modelled lower();

private:
  Modelled tensorMethod();
  Modelled autogradCall();
  Operand settings();
  Operand unbox();
  Operand convert();
  Operand mutate(const Place &Target, bool CutsGraph,
                 ResultShape Shape = ResultShape::Pointwise);
  Operand fillOutputs();
  Operand apply(StringRef Name);
  Operand view(Operation Op);
  void describeShape(Operation &Op);

  Place compute(const Operation &Op, Place Dest = {});
  Operand useAll(UseKind How);
  const Expr *argument(StringRef Parameter) const;
  bool isSet(StringRef Parameter) const;
  bool mayWorkInPlace();

  /// What x.options() gives: the device and the size of \p Tensor, no more.
  Place settingsOf(const Place &Tensor);

  Emitter &Out;
  const CallSite &C;
  const Place Self;
  SmallVector<Place, 2> Tensors, Settings;
  Access Accesses = Access::None; ///< Of the instructions to come.
};

} // namespace

const Expr *TensorCall::argument(StringRef Parameter) const {
  for (auto [Declared, Arg] : zip(C.Callee->parameters(), C.Args))
    if (nameOf(Declared) == Parameter)
      return Out.operand(Arg).Empty ? nullptr : Arg;
  return nullptr;
}

bool TensorCall::isSet(StringRef Parameter) const {
  const Expr *Arg = argument(Parameter);
  return Arg && constantOf(Out, Arg) != 0;
}

bool TensorCall::mayWorkInPlace() {
  return isSet("inplace") || any_of(C.Args, [&](const Expr *Arg) {
           return hasInPlaceOption(classOf(Arg->getType())) &&
                  noteInPlaceOption(Out, Arg);
         });
}

Place TensorCall::compute(const Operation &Op, Place Dest) {
  Instruction &I =
      Out.compute(Dest ? std::move(Dest) : Out.temporary(), Op, Tensors);
  I.Settings = ArrayRef(Settings);
  I.Accesses = Accesses;
  return I.Dest;
}

Operand TensorCall::useAll(UseKind How) {
  if (!Tensors.empty())
    Out.use(How, Tensors).Accesses = Accesses;
  return {};
}

Place TensorCall::settingsOf(const Place &Tensor) {
  Operation Op{Origin::Settings, Aliasing::Copy, ResultShape::Like};
  Op.CutsGraph = true;
  Instruction &I = Out.compute(Out.temporary(), Op);
  I.Settings.push_back(Tensor);
  return I.Dest;
}

Operand TensorCall::settings() {
  if (!Tensors.empty())
    return settingsOf(Tensors[0]);
  SmallVector<const Expr *, 4> Parts(C.Args);
  if (C.Receiver && C.Name != "device" && C.Name != "options")
    Parts.push_back(C.Receiver);
  if (C.Receiver && Parts.empty())
    return C.Object;
  return modelSettings(Out, Parts,
                       C.Name == "requires_grad" &&
                           (C.Args.empty() || constantOf(Out, C.Args[0]) == 1));
}

Operand TensorCall::unbox() {
  if (C.Object)
    Tensors.insert(Tensors.begin(), C.Object);
  if (!Out.isTracked(C.E)) {
    // Only a test or a conversion of the box's type leaves its contents alone.
    if (!C.Args.empty() ||
        !(C.Name.starts_with("is") || C.Name.starts_with("to")))
      Accesses = Access::Any;
    return useAll(UseKind::Metadata);
  }
  const Place Contents = compute({Origin::Operator, Aliasing::View});
  const TypeKind Kind = Out.kindOf(C.E);
  if (Kind == TypeKind::SharedSequence || Kind == TypeKind::SharedMap)
    Out.use(UseKind::Pin, Contents / Element);
  return Kind == TypeKind::Pointer || isContainerHandle(Kind)
             ? Out.addressOf(Contents)
             : Contents;
}

Operand TensorCall::convert() {
  Operation Op{Origin::Operator, Aliasing::MayAlias, ResultShape::Pointwise};
  if (C.Name == "cpu" || C.Name == "cuda")
    Op.Target = C.Name == "cpu" ? Device::Host : Device::Accelerator;
  for (const Expr *Arg : C.Args) {
    Op.ChangesType |= isElementType(Arg);
    Op.CutsGraph |=
        mentions(Arg, {"kLong", "kInt", "kShort", "kChar", "kByte", "kBool",
                       "kInt64", "kInt32", "kInt16", "kInt8", "kUInt8"}) &&
        Out.kindOf(Arg) != TypeKind::Tensor;
  }
  if (Tensors.size() > 1)
    Settings.push_back(settingsOf(Tensors.pop_back_val()));
  if (isSet("non_blocking"))
    useAll(UseKind::InFlight);
  return compute(Op);
}

Operand TensorCall::mutate(const Place &Target, bool CutsGraph,
                           ResultShape Shape) {
  if (isSet("non_blocking"))
    useAll(UseKind::InFlight);
  SmallVector<Place, 2> Operands{Target};
  for (const Expr *Arg : C.Args) {
    const Place Where = Out.isTracked(Arg) ? Out.place(Arg) : Place();
    if (!Where || (Where.Root == Target.Root && Where.Path == Target.Path))
      continue;
    // The copy gives a fix something to detach.
    Operands.push_back(Out.temporary());
    Out.store(Operands.back(), Arg);
  }
  Instruction &Change = Out.emit(Opcode::Mutate, {}, Operands);
  Change.Op.CutsGraph = CutsGraph;
  Change.Op.Shape = Shape;
  Change.Accesses = Accesses;
  return Target;
}

/// An out= operator writes, and may resize, what it takes by mutable reference.
Operand TensorCall::fillOutputs() {
  Accesses = Access::Layout;
  const Place Outputs = Out.temporary();
  Operand First;
  unsigned Count = 0;
  for (auto [Parameter, Arg] : zip(C.Callee->parameters(), C.Args)) {
    if (Out.kindOf(Arg) != TypeKind::Tensor || !Out.place(Arg) ||
        Parameter->getType().getNonReferenceType().isConstQualified())
      continue;
    const Operand Written =
        mutate(Out.place(Arg), /*CutsGraph=*/false, ResultShape::Other);
    Out.emit(Opcode::Bind, Outputs / Out.U.P.tupleMember(Count), Written.Where);
    if (Count++ == 0)
      First = Written;
  }
  // Some take their output by const reference, and then it comes first or last.
  if (Count == 0 && !Tensors.empty())
    return mutate(C.Name.ends_with("f") ? Tensors.back() : Tensors[0],
                  /*CutsGraph=*/false, ResultShape::Other);
  return Out.kindOf(C.E) == TypeKind::Tuple ? Operand(Outputs) : First;
}

void TensorCall::describeShape(Operation &Op) {
  switch (Op.Shape) {
  case ResultShape::Like:
  case ResultShape::Factory:
    if (!Tensors.empty()) {
      const Place Model = settingsOf(Tensors[0]);
      if (Settings.empty() || Op.Shape == ResultShape::Like)
        Settings.push_back(Model);
      Tensors.clear();
    }
    if (const Expr *Sizes = argument("size")) {
      describeSize(Out, Sizes, Op);
      Op.ElementBytes = elementBytes(C, argument("options"));
    } else if (Op.Shape == ResultShape::Factory) {
      Op.Extent = all_of(C.Args,
                         [&](const Expr *Arg) {
                           return Out.isTracked(Arg) ||
                                  sizeOfElements(constantOf(Out, Arg).value_or(
                                      INT64_MAX)) == Size::Small;
                         })
                      ? Size::Small
                      : Size::Unknown;
    }
    break;
  case ResultShape::Reduction:
    if (Tensors.size() == 2 && isOneOf(C.Name, {"max", "min"}))
      Op.Shape = ResultShape::Pointwise;
    // A row of indices or flags is tiny beside the tensor that it came from.
    else if (!argument("dim") || Op.CutsGraph)
      Op.Extent = Size::Small;
    break;
  case ResultShape::Loss:
    if (!mentions(C.E, {"None", "kNone"}))
      Op.Extent = Size::Small;
    break;
  default:
    break;
  }
}

Operand TensorCall::view(Operation Op) {
  describeView(Out, C, Op);
  const SiteId Site = Op.Narrows ? siteOf(Out, C.E) : SiteId();
  const Place Result = compute(Op);
  Out.F.Blocks[Out.Current].Instructions.back().Source = Site;
  return Result;
}

Operand TensorCall::apply(StringRef Name) {
  const bool IsTuple = Out.kindOf(C.E) == TypeKind::Tuple;
  const unsigned Results = IsTuple ? typeArguments(C.E->getType()).size() : 1;
  const OperatorInfo *Info = findOperator(Name, Results);
  Accesses = accessOfOperator(C.Callee, Info);
  if (mayWorkInPlace())
    Accesses |= Access::Write;
  if (Name.ends_with("_out") || Name.ends_with("_outf"))
    return fillOutputs();
  if (!Tensors.empty() &&
      (Info ? Info->Alias == Aliasing::InPlace : Name.ends_with("_")))
    return mutate(Tensors[0], Info && !Info->carriesGraph(0),
                  Info ? Info->Shape : ResultShape::Other);

  // An operator that we don't know passes gradients, and may be a view.
  Operation Op{Origin::Operator, Aliasing::MayAlias};
  if (Info) {
    Op.Alias = Info->Alias;
    Op.Shape = Info->Shape;
  } else if (isInNamespace(C.Callee, "functional")) {
    Op.Alias = Aliasing::Copy;
    if (Name.ends_with("_loss") || Name.contains("cross_entropy"))
      Op.Shape = ResultShape::Loss;
  } else if (Tensors.empty()) {
    Op.Alias = Aliasing::Copy;
    Op.Extent = Name == "tensor" ? Size::Small : Size::Unknown;
  }
  Op.MayRequireGrad =
      any_of(C.Args, [&](const Expr *Arg) { return mayRequireGrad(Out, Arg); });
  Op.MayBeOperand = mayReturnOperand(C.Callee, Info);
  Op.SparesOperands =
      Name.starts_with("cross_entropy") || Name.ends_with("softmax");
  Op.Clones = Name == "clone";
  Op.AddsAxis = Name == "unsqueeze";
  if (Op.Alias == Aliasing::View && Results == 1 &&
      isOneOf(Name, {"select", "slice", "narrow", "diagonal"}))
    return view(Op);
  if (takesDiagonal(C) && !Tensors.empty()) {
    Op.Alias = Aliasing::View;
    Tensors = {Tensors.back() / Pointee / Element};
    return view(Op);
  }
  if (Name == "multinomial")
    Op.Extent = Size::Small;
  else if (Name == "cdist" || computesScores(Out, C))
    Op.Extent = Size::Large;
  // Training needs the probabilities, whatever the size of the scores.
  else if (Name == "softmax")
    Op.Extent = Size::Unknown;
  // A loss over tokens needs the axis of the sequence merged or moved.
  if (Name.starts_with("cross_entropy") && !Tensors.empty() &&
      callOf(C.Args[0], {"view", "reshape", "flatten", "transpose", "permute"}))
    Out.use(UseKind::PerToken, Tensors[0]);
  // A mask with a graph rules out the fused kernels, whose layout is another.
  if (const Expr *Mask = argument("attn_mask"); Mask && Out.operand(Mask))
    Out.use(UseKind::Metadata, Out.operand(Mask).Where).Accesses =
        Access::GradFlag;
  // view_as() and its kin take only a shape from their argument.
  if (Name.ends_with("_as") && Op.Alias != Aliasing::Copy &&
      Tensors.size() == 2)
    Out.use(UseKind::Metadata, Tensors.pop_back_val());

  const Place Result = Out.temporary();
  for (unsigned Index = 0; Index != Results; ++Index) {
    Operation Part = Op;
    Part.CutsGraph = Info && !Info->carriesGraph(Index);
    describeShape(Part);
    compute(Part, IsTuple ? Result / Out.U.P.tupleMember(Index) : Result);
  }
  return Result;
}

Modelled TensorCall::autogradCall() {
  // A custom operator is one more node of the graph.
  if (C.Name == "apply" && isInNamespace(C.Callee, "autograd") &&
      nameOf(dyn_cast<CXXRecordDecl>(C.Callee->getDeclContext())) ==
          "Function") {
    useAll(UseKind::OpaqueInput);
    Operation Op{Origin::Operator, Aliasing::MayAlias};
    Op.IsOpaque = true;
    return Operand(compute(Op));
  }
  if (C.Name != "backward" &&
      !(C.Name == "grad" && isInNamespace(C.Callee, "autograd")))
    return std::nullopt;
  useAll(isSet("retain_graph") || isSet("create_graph")
             ? UseKind::BackwardRetained
             : UseKind::Backward);
  if (!isSet("create_graph") || !constantOf(Out, argument("create_graph")))
    return Out.unknownResult(C.E);
  if (C.Name == "backward") {
    Out.use(UseKind::GraphInGradient);
    return Operand();
  }
  // The gradients are further nodes of the graph. An unused input has none.
  Accesses = isSet("allow_unused") ? Access::Any : Access::None;
  Operation Op{Origin::Operator};
  Op.MayBeOperand = true;
  return Operand(compute(Op));
}

Modelled TensorCall::tensorMethod() {
  const StringRef Name = C.Name;
  if (Name == "reset") {
    Out.emit(Opcode::Clear, Self);
    return Operand();
  }
  if (Name == "item")
    return useAll(UseKind::Scalar);
  if (isOneOf(Name, {"to", "toType", "cpu", "cuda", "type_as"}))
    return convert();
  if (Name == "grad" || Name == "mutable_grad") {
    useAll(UseKind::InspectGraph);
    if (Out.Shape.isAssignedTo(C.E) || Name == "mutable_grad")
      return Operand(Self / Gradient);
    Out.use(UseKind::Data, Self / Gradient);
    Operation Op{Origin::Gradient};
    Op.CutsGraph = true;
    return Operand(compute(Op));
  }
  // Beside that, the hook is unknown code.
  if (Name == "register_hook" && Tensors.size() == 2)
    useAll(UseKind::Attach);
  if (Name == "retain_grad")
    return useAll(UseKind::RetainGrad);
  if (isOneOf(Name, {"requires_grad", "grad_fn", "is_leaf", "output_nr",
                     "use_count", "is_same"})) {
    Accesses = accessOfQuery(Name);
    useAll(UseKind::InspectGraph);
    return Out.unknownResult(C.E);
  }
  if (isOneOf(Name, {"requires_grad_", "set_requires_grad", "detach_"})) {
    const bool Off = !C.Args.empty() && constantOf(Out, C.Args[0]) != 1;
    useAll(Name == "detach_" ? UseKind::DetachInPlace
           : Off             ? UseKind::Freeze
                             : UseKind::RequireGrad);
    return Operand(Self);
  }
  if (isOneOf(Name, {"data", "variable_data", "tensor_data"}) &&
      Out.kindOf(C.E) == TypeKind::Tensor)
    return apply("detach");
  if (Out.kindOf(C.E) == TypeKind::Address) {
    Operation Op{Origin::Borrow, Aliasing::View};
    Op.CutsGraph = true;
    Accesses = accessOfQuery(Name);
    return Operand(compute(Op));
  }
  // Code that asks is written for a GPU, even if it names none.
  if (Name == "is_cuda")
    Out.compute(Out.temporary(), {Origin::Settings}).Op.Target =
        Device::Accelerator;
  if (Name == "record_stream")
    return useAll(UseKind::InFlight);
  if (C.Operator == OO_Subscript)
    return apply("select");
  if (Name == "index" &&
      className(heldType(C.Args[0]->getType())) == "TensorIndex")
    return view({Origin::Operator, Aliasing::MayAlias});
  if (Name == "set_data") {
    Accesses = Access::Layout | Access::Identity;
    return mutate(Self, /*CutsGraph=*/true, ResultShape::Other);
  }
  if (C.Operator == OO_Equal || Name == "index_put_" ||
      (isa<CXXOperatorCallExpr>(C.E) &&
       cast<CXXOperatorCallExpr>(C.E)->isAssignmentOp()))
    return mutate(Self, /*CutsGraph=*/false);
  if (isOneOf(Name, {"equal", "allclose", "is_nonzero"}))
    return useAll(UseKind::Data);
  if (!Out.isTracked(C.E) && Tensors.size() == 1 &&
      !C.E->getType()->isVoidType() &&
      !isOneOf(Name, {"storage", "getIntrusivePtr"})) {
    Accesses = accessOfQuery(Name);
    return useAll(UseKind::Metadata);
  }
  return std::nullopt;
}

Modelled TensorCall::lower() {
  const TypeKind Result = Out.kindOf(C.E), Object = Out.kindOf(C.ObjectType);
  if (Result == TypeKind::Settings)
    return settings();
  if (Object == TypeKind::Settings)
    return Operand();
  if (Object == TypeKind::Boxed || (Result == TypeKind::Boxed && !C.Receiver))
    return unbox();
  if (Object == TypeKind::Address) {
    Out.read(UseKind::Data, C.Object);
    return Operand(Out.isTracked(C.E) ? C.Object : Place());
  }
  if (const Modelled Lowered = autogradCall())
    return Lowered;
  if (const Modelled Lowered = Self ? tensorMethod() : std::nullopt)
    return Lowered;

  // A method of any other class is unknown code.
  if (isa<CXXMethodDecl>(C.Callee) && !Self)
    return std::nullopt;
  if ((C.Operator == OO_LessLess && Result == TypeKind::Untracked) ||
      C.Name == "print")
    return useAll(UseKind::Export);
  if (isOneOf(C.Name, {"save", "pickle_save"})) {
    // An archive has the whole storage, and the flag.
    Accesses = Access::Layout | Access::GradFlag;
    return useAll(UseKind::Export);
  }
  // These give the same container under another type.
  if (isOneOf(C.Name,
              {"toTypedList", "toList", "toTypedDict", "toGenericDict"}) &&
      Tensors.size() == 1)
    return Operand(Tensors[0]);
  if (C.Name == "from_blob") {
    if (argument("deleter") || any_of(C.Args, [&](const Expr *Arg) {
          return Out.kindOf(Arg) == TypeKind::Callable;
        })) {
      Out.read(UseKind::Adopt, Out.place(C.Args[0]));
      if (const Expr *Deleter = argument("deleter");
          !Deleter ||
          !deleterOnlyFrees(Deleter->IgnoreUnlessSpelledInSource()->getType()))
        Accesses = Access::Identity;
      if (const Expr *Deleter = argument("deleter"))
        noteDeleter(Out, Deleter);
    }
    return Operand(compute({Origin::Borrow, Aliasing::View}));
  }
  if (isOneOf(C.Name, {"equal", "allclose"}))
    return useAll(UseKind::Data);
  if (Result != TypeKind::Tensor && Result != TypeKind::Tuple &&
      Result != TypeKind::Sequence)
    return std::nullopt;
  if (C.Operator == OO_None)
    return apply(C.Name);
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(C.E);
  return apply(Operator && Operator->isComparisonOp() ? "eq" : "add");
}

Modelled modelTensorCall(Emitter &Out, const CallSite &C) {
  return isTorch(C.Callee) ? TensorCall(Out, C).lower() : std::nullopt;
}

} // namespace tensorlife
