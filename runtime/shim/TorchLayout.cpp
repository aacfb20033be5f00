//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Learns where libtorch keeps a tensor's storage and size.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/TorchLayout.h"
#include "runtime/shim/Containers.h"
#include <cerrno>
#include <cstring>
#include <initializer_list>
#include <sys/syscall.h>
#include <unistd.h>

using namespace tensorlife::shim;

constexpr size_t Word = sizeof(uintptr_t);
constexpr uint32_t MaxTags = 64;

static torch::ValueKind Kinds[MaxTags];
/// The size of the base class of tensors, storages and lists. What the shim
/// wants of each is its first member.
static size_t BaseBytes;
static size_t ElementsOffset;
static bool Unknown;

static uintptr_t wordAt(uintptr_t Address) {
  return *pointerAt<uintptr_t>(Address);
}

/// The kernel reads the mask before it rejects the request.
static bool isReadable(uintptr_t Address) {
  return Address && syscall(SYS_rt_sigprocmask, -1, Address, nullptr, Word) &&
         errno != EFAULT;
}

static uintptr_t checkedWordAt(uintptr_t Address) {
  return Address % Word == 0 && isReadable(Address) ? wordAt(Address) : 0;
}

/// Whether \p Object is polymorphic, with \p Part in its type's mangled name.
static bool hasType(uintptr_t Object, const char *Part) {
  uintptr_t Table = checkedWordAt(Object);
  uintptr_t Type = Table ? checkedWordAt(Table - Word) : 0;
  uintptr_t Name = Type ? checkedWordAt(Type + Word) : 0;
  char Start[96] = {};
  if (!isReadable(Name) || !isReadable(Name + sizeof(Start) - Word))
    return false;
  strncpy(Start, pointerAt<char>(Name), sizeof(Start) - 1);
  return strstr(Start, Part);
}

bool torch::isTensor(uintptr_t Address) {
  return hasType(Address, "TensorImpl");
}

torch::ValueKind torch::kindOf(const Value &Boxed) {
  Unknown |= Boxed.Tag >= MaxTags;
  if (Unknown)
    return ValueKind::Other;
  ValueKind &Kind = Kinds[Boxed.Tag];
  if (Kind == ValueKind::Unseen)
    Kind = isTensor(Boxed.Payload)               ? ValueKind::Tensor
           : hasType(Boxed.Payload, "8ListImpl") ? ValueKind::List
                                                 : ValueKind::Other;
  return Kind;
}

torch::Values torch::entriesOf(const Value &List) {
  return BaseBytes ? *pointerAt<Values>(List.Payload + BaseBytes) : Values();
}

static uintptr_t storageOf(uintptr_t Tensor) {
  if (!BaseBytes && !Unknown) {
    // A table of virtual functions, and two counts of 32 or 64 bits.
    for (size_t Bytes : {3 * Word, 2 * Word})
      if (hasType(checkedWordAt(Tensor + Bytes), "StorageImpl"))
        BaseBytes = Bytes;
    Unknown = !BaseBytes && hasType(Tensor, "N3c1010TensorImplE") &&
              checkedWordAt(Tensor + 2 * Word) &&
              checkedWordAt(Tensor + 3 * Word);
  }
  return BaseBytes && !Unknown ? wordAt(Tensor + BaseBytes) : 0;
}

uintptr_t torch::dataOf(uintptr_t Tensor) {
  uintptr_t Storage = storageOf(Tensor);
  return Storage ? wordAt(Storage + BaseBytes) : 0;
}

bool torch::isOpaque(uintptr_t Tensor) {
  // All undefined tensors are one object.
  static uintptr_t Undefined;
  if (Tensor == Undefined || storageOf(Tensor))
    return false;
  if (!Undefined && hasType(Tensor, "UndefinedTensorImpl"))
    Undefined = Tensor;
  return Tensor != Undefined;
}

/// The rank comes first, then five sizes, five strides, an offset and the
/// count.
static size_t findElementsOffset(uintptr_t Tensor) {
  constexpr size_t MaxRank = 5, ToCount = (2 * MaxRank + 2) * Word;
  for (size_t At = BaseBytes + Word; At < BaseBytes + 10 * Word; At += Word) {
    uint64_t Rank = wordAt(Tensor + At), Product = 1;
    for (size_t I = 1; I <= Rank && Rank <= MaxRank; ++I)
      Product *= wordAt(Tensor + At + I * Word);
    if (Product > MaxRank && Product == checkedWordAt(Tensor + At + ToCount))
      return At + ToCount;
  }
  return 0;
}

uint64_t torch::elementsOf(uintptr_t Tensor) {
  if (!ElementsOffset && storageOf(Tensor))
    ElementsOffset = findElementsOffset(Tensor);
  return ElementsOffset ? wordAt(Tensor + ElementsOffset) : 0;
}

bool torch::isLayoutUnknown() { return Unknown; }
