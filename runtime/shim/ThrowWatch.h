//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Notices a C++ exception on its way through a hook, without the C++ library
/// that a catch or a destructor would need.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_THROWWATCH_H
#define TENSORLIFE_RUNTIME_SHIM_THROWWATCH_H

namespace tensorlife::shim {

/// Runs \p Body. If it throws, \p OnThrow runs before any of the stack is
/// unwound, and the exception goes on unchanged.
void callWatched(void (*Body)(void *), void (*OnThrow)(void *), void *Context);

template <typename BodyType, typename HandlerType>
void callWatched(BodyType Body, HandlerType OnThrow) {
  struct Both {
    BodyType &Body;
    HandlerType &OnThrow;
  } Context = {Body, OnThrow};
  callWatched([](void *Each) { static_cast<Both *>(Each)->Body(); },
              [](void *Each) { static_cast<Both *>(Each)->OnThrow(); },
              &Context);
}

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_THROWWATCH_H
