//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Wraps methods such as data_ptr() and numpy(), which bypass the dispatcher.
///
/// Only the C function behind each is exchanged. The method stays the same
/// object, which torch.compile and __torch_function__ know it by.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/PythonTensors.h"
#include "runtime/shim/OperatorHooks.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/TorchLayout.h"

using namespace tensorlife::shim;
using namespace tensorlife::shim::python;

/// A method without keywords ignores the third argument.
using Function = Object *(Object *, Object *, Object *);

namespace {

struct WatchedMethod {
  Function *Original;
  bool HandsOut;
};

/// PyMethodDescrObject.
struct Descriptor {
  void *Head[5];
  struct {
    const char *Name;
    Function *Call;
  } *Definition;
};

} // namespace

constexpr size_t MaxMethods = 4;
static WatchedMethod Methods[MaxMethods];
static size_t MethodCount;

Block *python::blockOfTensor(Recorder &State, Object *Tensor) {
  // The tensor follows the object's head, in older versions behind a flag.
  static size_t Index;
  const auto *Words = reinterpret_cast<const uintptr_t *>(Tensor);
  if (!Index)
    Index = torch::isTensor(Words[2]) ? 2 : torch::isTensor(Words[3]) ? 3 : 0;
  return Index ? State.blockOf(Words[Index]) : nullptr;
}

/// Whether the caller is done with an address as soon as it has used it.
static bool onlyBorrows(const Recorder &State, const Stack &Frames) {
  constexpr struct {
    std::string_view Place;
    /// How many frames up it may lie.
    unsigned Depth;
    /// Whether the address goes to a kernel, which a captured graph runs again.
    bool Launches;
  } Borrowers[] = {{"/torch/serialization.py", 6, false},
                   {"/torch/_inductor/runtime/", 3, true},
                   {"/torch/_inductor/utils.py", 3, true},
                   {"/triton/backends/", 3, true},
                   {"/triton/runtime/", 3, true}};
  static TextBuffer Buffer;
  for (unsigned I = 0; I < std::min(Frames.Depth, Borrowers[0].Depth); ++I) {
    std::string_view File = fileOf(Frames.Frames[I], Buffer);
    for (const auto &Each : Borrowers)
      if (I < Each.Depth && File.find(Each.Place) != std::string_view::npos)
        return !Each.Launches || !State.Graphs.isCapturing();
  }
  return false;
}

static void noteCall(const WatchedMethod &Called, Object *Tensor) {
  if (!areOperatorsWatched())
    return;
  Session Open(Session::ExistingTrace);
  Block *Held = Open ? blockOfTensor(*Open, Tensor) : nullptr;
  if (!Held || Open->Uses.has(*Held, tensorlife::format::Exposed))
    return;
  if (Called.HandsOut && !onlyBorrows(*Open, Open.stack().Python))
    Open->Uses.expose(*Held);
  else
    Open->Uses.useNow(*Held);
}

template <size_t Number>
static Object *callWatched(Object *Self, Object *Arguments, Object *Keywords) {
  noteCall(Methods[Number], Self);
  return Methods[Number].Original(Self, Arguments, Keywords);
}

Object *python::watchMethod(Object *, Object *Arguments) {
  constexpr Function *Wrappers[MaxMethods] = {callWatched<0>, callWatched<1>,
                                              callWatched<2>, callWatched<3>};
  Descriptor *Watched;
  int HandsOut;
  if (!Python.Parse(Arguments, "Op", &Watched, &HandsOut))
    return nullptr;
  if (MethodCount < MaxMethods) {
    Methods[MethodCount] = {Watched->Definition->Call, HandsOut != 0};
    Watched->Definition->Call = Wrappers[MethodCount++];
  }
  return Python.Build("");
}
