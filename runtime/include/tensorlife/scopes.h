//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The marks of marks.h for C++, ended by destructors.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SCOPES_H
#define TENSORLIFE_SCOPES_H

#include "tensorlife/marks.h"
#include <string>
#include <utility>

namespace tensorlife {

/// Ends one step. In a process that calls this, no other steps count.
inline void step() { tensorlife_step(); }

/// The block that \p Address points into is meant to stay.
inline void keep(const void *Address) { tensorlife_keep(Address); }

/// The storage of a tensor is meant to stay.
template <typename Tensor>
auto keep(const Tensor &Kept) -> decltype(void(Kept.data_ptr())) {
  if (tensorlife_find_shim() && Kept.has_storage())
    tensorlife_keep(Kept.storage().data());
}

/// Whatever this thread allocates during the object's life has to be freed
/// before the object is. Declare it ahead of the block's other variables.
class Scope {
public:
  explicit Scope(std::string Name) : Name(std::move(Name)) {
    tensorlife_scope_begin(this->Name.c_str());
  }
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;
  ~Scope() { tensorlife_scope_end(); }

private:
  std::string Name;
};

/// Whatever this thread allocates during the object's life is meant to stay.
class Keeping {
public:
  Keeping() { tensorlife_keep_begin(); }
  Keeping(const Keeping &) = delete;
  Keeping &operator=(const Keeping &) = delete;
  ~Keeping() { tensorlife_keep_end(); }
};

} // namespace tensorlife

#endif // TENSORLIFE_SCOPES_H
