//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where each value's storage lives, how large it is, and who shares it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_MEMORY_DEVICEANDSIZE_H
#define TENSORLIFE_ANALYSIS_MEMORY_DEVICEANDSIZE_H

#include "analysis/memory/ValueGraph.h"

namespace tensorlife {

class DeviceAndSize {
public:
  DeviceAndSize(const Expansion &Flow, const ValueGraph &Values);

  Device device(ValueId V) const { return Devices[V.index()]; }
  Size size(ValueId V) const { return Sizes[V.index()]; }

  /// The most that one of \p Owners allocates, or zero if no constants show it.
  uint64_t bytes(llvm::ArrayRef<ValueId> Owners) const;

  /// Whether \p V is backed by the storage of its first operand.
  bool sharesStorage(ValueId V) const { return Sharing.test(V.index()); }

  /// Whether the step of \p V is known to allocate its storage.
  bool allocates(ValueId V) const;

  /// Whether \p V is asked for on a device, wherever its operand is.
  bool movesToDevice(ValueId V) const {
    return requestedDevice(V) == Device::Accelerator;
  }

  /// The values that first own the storage behind \p From.
  ValueList owners(llvm::ArrayRef<ValueId> From) const;

  /// Every value that is backed by the storage of \p Owners.
  ValueSet aliases(llvm::ArrayRef<ValueId> Owners) const;

  /// Whether \p V refers to its storage without keeping it alive.
  bool isBorrowed(ValueId V) const { return Borrowed.test(V.index()); }

  /// The values at which such references start.
  llvm::ArrayRef<ValueId> loans() const { return Loans; }

  bool mayShareStorage(llvm::ArrayRef<ValueId> A,
                       llvm::ArrayRef<ValueId> B) const;

private:
  bool keepsStorage(ValueId V) const;
  bool mayBeOnCallersDevice(ValueId V) const;
  Device deviceOf(ValueId V) const;
  Size sizeOf(ValueId V) const;
  std::optional<uint64_t> requestedElements(ValueId V) const;
  Size requestedSize(ValueId V) const;
  Device requestedDevice(ValueId V) const;
  Device operandDevice(ValueId V) const;

  const Expansion &Flow;
  const ValueGraph &Values;
  std::vector<Device> Devices;
  std::vector<Size> Sizes;
  llvm::BitVector Sharing, Borrowed;
  ValueList Loans;
  bool MovesModel = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_MEMORY_DEVICEANDSIZE_H
