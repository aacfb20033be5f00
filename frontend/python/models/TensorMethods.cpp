//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The attributes and the methods of a tensor that are no operators.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

static Place gradientOf(Lowering &Out, const Value &Tensor) {
  return (Tensor.Entry ? Tensor.Entry : Out.placeOf(Tensor)) / Gradient;
}

Value attributeOfTensor(Lowering &Out, const Value &Tensor, StringRef Name) {
  if (isOneOf(
          Name,
          "shape ndim dtype device is_cuda is_cpu is_meta is_sparse layout")) {
    Out.read(UseKind::Metadata, Tensor);
    return Name == "dtype"    ? Kind::Dtype
           : Name == "device" ? Kind::Device
                              : Kind::Plain;
  }
  if (isOneOf(Name, "requires_grad is_leaf grad_fn")) {
    Out.read(UseKind::InspectGraph, Tensor, Access::GradFlag);
    return Name == "grad_fn" ? partOf(Out, Value(Kind::Opaque, Tensor.Where))
                             : Value(Kind::Plain);
  }
  if (Name == "grad") {
    Out.read(UseKind::InspectGraph, Tensor);
    Out.use(UseKind::Data, gradientOf(Out, Tensor));
    Operation Op{Origin::Gradient};
    Op.CutsGraph = true;
    return {Kind::Tensor,
            Out.compute(Out.temporary(), Op,
                        Tensor.Entry ? Tensor.Entry : Out.placeOf(Tensor))
                .Dest};
  }
  if (Name == "data" && Tensor.T.is(Kind::Tensor))
    return *applyOperator(Out, "detach", Arguments(*Out.Def.Whole, Tensor));
  if (Name == "data") {
    Operation Op{Origin::Operator, Aliasing::View};
    Op.CutsGraph = true;
    // If it is no tensor, this is a member like any other.
    Out.escape(Tensor);
    return {Kind::Opaque,
            Out.compute(Out.temporary(), Op, Out.placeOf(Tensor)).Dest};
  }
  if (!Tensor.T.is(Kind::Tensor))
    Out.W.set(Out.W.looseAttribute(Name));
  if (isOneOf(Name, "T mT H mH real imag"))
    return partOf(Out, Tensor);
  // What a library has hung on a tensor is no part of it.
  if (Tensor.T.is(Kind::Tensor)) {
    Out.escape(Tensor);
    return Kind::Unknown;
  }
  return partOf(Out, Value(Kind::Opaque, Tensor.Where), Name);
}

bool storeOnTensor(Lowering &Out, const Value &Tensor, StringRef Name,
                   const Value &V, const Node *Target) {
  if (Name == "requires_grad") {
    Out.read(truthOf(&V) == true ? UseKind::RequireGrad : UseKind::Freeze,
             Tensor);
    return true;
  }

  if (Name == "grad" ? !Tensor.T.mayBeTensor() && !Tensor.T.has(Kind::Unknown)
                     : Name != "data" || !Tensor.T.mayBeTensor())
    return false;
  if (Name == "data") {
    mutate(Out, Tensor, V, /*CutsGraph=*/true);
    Out.read(UseKind::Metadata, {Tensor, V}, Access::Any);
    return true;
  }
  const Place Slot = gradientOf(Out, Tensor);
  const NameId Spelled =
      Target && V.Where ? Out.nameFor(*Target, Slot) : NameId();
  Out.keep(Slot, V).Target = Spelled;
  return true;
}

void differentiate(Lowering &Out, ArrayRef<Value> Results,
                   const Arguments &Args) {
  const bool CreatesGraph = truthOf(Args.find("create_graph")) != false;
  SmallVector<Place, 2> Places;
  for (const Value &V : Results)
    if (V.Where || Places.empty())
      Places.push_back(Out.placeOf(V));
  Out.use(CreatesGraph || truthOf(Args.find("retain_graph")) != false
              ? UseKind::BackwardRetained
              : UseKind::Backward,
          Places);
}

static Value convert(Lowering &Out, const Value &Tensor, StringRef Name,
                     const Arguments &Args) {
  Operation Op{Origin::Operator, Aliasing::MayAlias, ResultShape::Pointwise};
  Op.SparesOperands = true;
  Op.CutsGraph = isOneOf(Name, "long int short bool byte char");
  Op.ChangesType = !isOneOf(Name, "to cpu cuda pin_memory type_as");
  Op.Target = Name == "cpu"    ? Device::Host
              : Name == "cuda" ? Device::Accelerator
                               : deviceOf(Out.W, Args.find("device"));
  const Value *Like = nullptr;
  for (const Value &Arg : Name == "to" || Name == "type"
                              ? ArrayRef(Args.Positional)
                              : ArrayRef<Value>()) {
    const Atom *Dtype = Arg.T.sole(Kind::Dtype);
    Op.CutsGraph |= Dtype && Dtype->Detail;
    if (isDtype(Out, Arg)) {
      Op.ChangesType = true;
      continue;
    }
    // Only the first argument can say where the result goes.
    if (Name != "to" || &Arg != &Args[0] || Op.Target != Device::Unset)
      continue;
    if (Arg.T.has(Kind::Tensor) || Arg.T.is(Kind::Opaque))
      Like = &Arg;
    else
      Op.Target = deviceOf(Out.W, &Arg);
  }
  if (const Value *Dtype = Args.find("dtype")) {
    Op.ChangesType = true;
    Op.CutsGraph |= Dtype->T.sole(Kind::Dtype) && Dtype->T.begin()->Detail;
  }
  if (truthOf(Args.find("copy")) == true)
    Op.Alias = Aliasing::Copy;
  Out.read(UseKind::Metadata, Args.all());
  // What is not known to be a tensor may be a model.
  if ((Op.Target == Device::Accelerator ||
       (Like && Like->T.is(Kind::Opaque))) &&
      !Tensor.T.is(Kind::Tensor))
    Out.use(UseKind::MoveModel);
  const Place Source = Out.placeOf(Tensor),
              Settings = Like ? settingsOf(Out, *Like) : Place();
  Instruction &Conversion = Out.compute(Out.temporary(), Op, Source);
  if (Settings)
    Conversion.Settings.push_back(Settings);
  Value Result(Tensor.T.is(Kind::Tensor) ? Kind::Tensor : Kind::Opaque,
               Conversion.Dest);
  Result.Traits = Tensor.Traits;
  return Result;
}

static Value registerHook(Lowering &Out, const Value &Tensor,
                          const Arguments &Args) {
  if (Args[0].Where)
    Out.use(UseKind::Attach, {Out.placeOf(Tensor), Args[0].Where});
  Out.read(UseKind::InspectGraph, Tensor, Access::Any);
  return Out.callUnknown({Doubt::Indirect}, Args);
}

std::optional<Value> callOnTensor(Lowering &Out, const Value &Tensor,
                                  StringRef Name, const Arguments &Args) {
  auto Query = [&](UseKind How, Access Accesses, Kind Result = Kind::Plain) {
    Out.read(How, Args.withFirst(Tensor).all(), Accesses);
    return Value(Result);
  };
  if (Name == "item")
    return Query(UseKind::Scalar, Access::None);
  if (Name == "tolist")
    return Query(UseKind::Export, Access::None, Kind::Inert);
  if (Name == "numpy")
    return Query(UseKind::Export,
                 Access::Layout | Access::Write | Access::GradFlag,
                 Kind::Inert);
  if (isOneOf(
          Name,
          "size dim ndimension numel nelement element_size is_floating_point "
          "is_complex get_device is_pinned equal allclose"))
    return Query(UseKind::Metadata, Access::None);
  if (isOneOf(Name, "stride is_contiguous storage_offset"))
    return Query(UseKind::Metadata, Access::Layout);
  if (isOneOf(Name, "data_ptr storage untyped_storage record_stream")) {
    Query(UseKind::Metadata, Access::Any);
    return Query(UseKind::Escape, Access::None, Kind::Unknown);
  }
  if (isOneOf(Name, "to cpu cuda float double half bfloat16 long int short "
                    "bool byte char type_as pin_memory") ||
      (Name == "type" && !Args.all().empty()))
    return convert(Out, Tensor, Name, Args);
  if (Name == "backward") {
    differentiate(Out, Args.withFirst(Tensor).all(), Args);
    if (truthOf(Args.find("create_graph")) == true)
      Out.use(UseKind::GraphInGradient);
    return Value(Kind::None);
  }
  if (Name == "retain_grad")
    return Query(UseKind::RetainGrad, Access::None, Kind::None);
  if (Name == "register_hook")
    return registerHook(Out, Tensor, Args);
  if (Name == "requires_grad_" || Name == "detach_") {
    Value Same(Tensor.T.isTracked() ? Tensor.T : Kind::Opaque,
               Out.placeOf(Tensor));
    if (Name == "detach_")
      Out.read(UseKind::DetachInPlace, Same);
    // A weight that is detached in place is frozen too.
    const bool Requires = Name == "requires_grad_" &&
                          truthOf(Args.find(0, "requires_grad"), true) == true;
    Out.read(Requires ? UseKind::RequireGrad : UseKind::Freeze, Same);
    return Same;
  }
  if (Name == "new" && Args[0].T.mayBeTensor())
    return convert(Out, Args[0], "to", Arguments(Args.At));
  if (Name == "new")
    return applyOperator(Out, "new_empty", Args.withFirst(Tensor));
  return applyOperator(Out, Name, Args.withFirst(Tensor));
}

} // namespace tensorlife::python
