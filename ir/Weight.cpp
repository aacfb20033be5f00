//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The names that users know the weights by.
///
//===----------------------------------------------------------------------===//

#include "ir/Weight.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tensorlife;

static constexpr StringRef Names[] = {"minor", "large", "unbounded"};

StringRef tensorlife::spell(Weight W) { return Names[static_cast<size_t>(W)]; }

Expected<Weight> tensorlife::parseWeight(StringRef Name) {
  const StringRef *Found = find(Names, Name);
  if (Found == std::end(Names))
    return createStringError("'" + Name + "' is not a weight; choose from " +
                             join(ArrayRef(Names), ", "));
  return static_cast<Weight>(Found - Names);
}
