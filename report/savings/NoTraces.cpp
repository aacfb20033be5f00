//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for Savings.cpp in a build that cannot read traces.
///
//===----------------------------------------------------------------------===//

#include "report/savings/Savings.h"

using namespace llvm;

Expected<tensorlife::Savings>
tensorlife::measureSavings(ArrayRef<std::string>, ArrayRef<const Report *>) {
  return createStringError("this build cannot read traces; install libdw-dev "
                           "and nlohmann-json3-dev, and build it again");
}
