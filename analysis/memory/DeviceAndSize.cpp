//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Propagates devices and sizes through the value graph.
///
//===----------------------------------------------------------------------===//

#include "analysis/memory/DeviceAndSize.h"

using namespace llvm;

namespace tensorlife {

template <typename T>
static T greatest(const std::vector<T> &Table, ArrayRef<ValueId> Of) {
  T Result{};
  for (const ValueId V : Of)
    Result = std::max(Result, Table[V.index()]);
  return Result;
}

DeviceAndSize::DeviceAndSize(const Expansion &Flow, const ValueGraph &Values)
    : Flow(Flow), Values(Values), Devices(Values.size()), Sizes(Values.size()),
      Sharing(Values.size()), Borrowed(Values.size()) {
  // Any model that is moved stands for all: that is the run-time device.
  MovesModel =
      Flow.runsMain()
          ? any_of(Flow.Steps,
                   [](const Step &S) { return S.I->isUse(UseKind::MoveModel); })
          : Flow.P.Traits.MovesModel;

  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const ValueId V : Values.ids()) {
      const Device D = std::max(device(V), deviceOf(V));
      const Size S = std::max(size(V), sizeOf(V));
      Changed |= D != device(V) || S != size(V);
      Devices[V.index()] = D;
      Sizes[V.index()] = S;
    }
  }

  for (const ValueId V : Values.ids()) {
    Sharing[V.index()] = keepsStorage(V);
    if (Values.instruction(V).lends())
      Loans.push_back(V);
  }
  for (const ValueId V : aliases(Loans))
    Borrowed.set(V.index());
}

Device DeviceAndSize::requestedDevice(ValueId V) const {
  if (const Device Target = Values.instruction(V).Op.Target;
      Target != Device::Unset)
    return Target;
  const Device Requested = greatest(Devices, Values[V].Settings);
  // A device that is chosen at run time counts as a GPU.
  return Requested == Device::Unknown ? Device::Accelerator : Requested;
}

Device DeviceAndSize::operandDevice(ValueId V) const {
  Device Result = Device::Unset;
  for (const ValueList &Operand : Values[V].Operands)
    Result = std::max(Result, greatest(Devices, Operand));
  return Result;
}

/// In a program that uses a GPU, a tensor from an unseen caller may be on it.
/// Only a declaration shows that such an argument is a tensor.
bool DeviceAndSize::mayBeOnCallersDevice(ValueId V) const {
  return Flow.P.Traits.NamesDevice && !Flow.P.Written.IsUntyped &&
         !Values[V].Step && Values[V].Cell && !Flow.runsMain();
}

Device DeviceAndSize::deviceOf(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  if (I.Kind == Opcode::Copy)
    return I.Op.Target == Device::Unset ? operandDevice(V) : I.Op.Target;
  if (I.Kind == Opcode::Call || I.isEscape())
    return Device::Unknown;
  if (I.Kind != Opcode::Compute)
    return Device::Unset;
  if (const Device Requested = requestedDevice(V); Requested != Device::Unset)
    return Requested;

  const Device Inherited = operandDevice(V);
  const Device OfModel = MovesModel ? Device::Accelerator : Device::Unknown;
  switch (I.Op.From) {
  case Origin::Initial:
  case Origin::Unknown:
    return mayBeOnCallersDevice(V) ? Device::Accelerator : Device::Unknown;
  case Origin::Parameter:
    return OfModel;
  case Origin::Model:
    return Inherited == Device::Unknown ? OfModel : Inherited;
  case Origin::Operator:
    return I.Args.empty() ? Device::Host : Inherited;
  default:
    return Inherited;
  }
}

std::optional<uint64_t> DeviceAndSize::requestedElements(ValueId V) const {
  const Operation &Op = Values.instruction(V).Op;
  uint64_t Elements = Op.Elements;
  for (const VariableId Factor : Op.Factors) {
    const std::optional<int64_t> Known =
        Factor ? Flow.sourceOfKey(Flow[Values[V].Step].Frame, Factor).Constant
               : std::nullopt;
    if (!Known)
      return std::nullopt;
    Elements = SaturatingMultiply<uint64_t>(Elements, *Known);
  }
  return Elements;
}

Size DeviceAndSize::requestedSize(ValueId V) const {
  const Operation &Op = Values.instruction(V).Op;
  const std::optional<uint64_t> Elements =
      Op.Factors.empty() ? std::nullopt : requestedElements(V);
  return Elements ? sizeOfElements(*Elements) : Op.Extent;
}

uint64_t DeviceAndSize::bytes(ArrayRef<ValueId> Owners) const {
  uint64_t Most = 0;
  for (const ValueId V : Owners)
    if (const uint64_t Each = Values.instruction(V).Op.ElementBytes)
      Most = std::max(
          Most, SaturatingMultiply(Each, requestedElements(V).value_or(0)));
  return Most;
}

Size DeviceAndSize::sizeOf(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  if (I.Kind == Opcode::Call || I.isEscape())
    return Size::Unknown;
  if (I.Kind != Opcode::Copy && I.Kind != Opcode::Compute)
    return Size::Unset;
  if (I.Op.Extent != Size::Unset)
    return requestedSize(V);
  if (I.Op.Shape == ResultShape::Like)
    return greatest(Sizes, Values[V].Settings);

  Size Inherited = Size::Unset;
  for (const ValueList &Operand : Values[V].Operands)
    Inherited = std::max(Inherited, greatest(Sizes, Operand));
  if (I.Kind == Opcode::Copy || I.Op.Shape == ResultShape::Pointwise ||
      I.Op.From == Origin::Gradient)
    return Inherited;
  if (I.Op.From == Origin::Operator && !I.Args.empty())
    return std::min(Inherited, Size::Unknown);
  return Size::Unknown;
}

bool DeviceAndSize::keepsStorage(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  if (I.Kind != Opcode::Compute)
    return I.Kind == Opcode::Copy;
  if (I.Op.Alias != Aliasing::MayAlias)
    return I.Op.Alias != Aliasing::Copy;
  // A conversion is written because it converts.
  const Device Requested = requestedDevice(V);
  return !I.Op.ChangesType &&
         (Requested == Device::Unset || Requested == operandDevice(V));
}

bool DeviceAndSize::allocates(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  return I.computes(Origin::DeviceMalloc) || I.computes(Origin::Model) ||
         (I.computes(Origin::Operator) && !sharesStorage(V));
}

ValueList DeviceAndSize::owners(ArrayRef<ValueId> From) const {
  auto Shares = [&](ValueId V) { return sharesStorage(V); };
  ValueList Owners;
  for (const ValueId V : Values.upstream(From, Shares))
    if (!Shares(V))
      Owners.push_back(V);
  return Owners;
}

bool DeviceAndSize::mayShareStorage(ArrayRef<ValueId> A,
                                    ArrayRef<ValueId> B) const {
  const ValueList OfB = owners(B);
  return any_of(owners(A), [&](ValueId V) { return is_contained(OfB, V); });
}

ValueSet DeviceAndSize::aliases(ArrayRef<ValueId> Owners) const {
  ValueSet Found(Owners.begin(), Owners.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const ValueId Base = Found[Index];
    for (const ValueId User : Values[Base].Users)
      if (!Found.contains(User) && sharesStorage(User) &&
          !Values[User].Operands.empty() &&
          is_contained(Values[User].Operands[0], Base))
        Found.insert(User);
  }
  return Found;
}

} // namespace tensorlife
