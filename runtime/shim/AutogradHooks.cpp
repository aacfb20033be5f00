//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sees what autograd graphs save, what backward unpacks, and which nodes live.
///
/// A tensor, a saved variable and an edge each begin with the pointer that the
/// shim wants of them.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"

using namespace tensorlife::format;
using namespace tensorlife::shim;

#define SAVE "_ZN5torch8autograd13SavedVariableC1ERKN2at6TensorEbb"
#define UNPACK_1                                                               \
  "_ZNK5torch8autograd13SavedVariable6unpackESt10shared_ptrINS0_4NodeEE"
#define UNPACK_2                                                               \
  "_ZNK5torch8autograd13SavedVariable6unpackEN3c1013intrusive_ptrINS0_"        \
  "4NodeENS2_6detail34intrusive_target_default_null_typeIS4_EEEE"
#define SET_EDGE                                                               \
  "_ZN5torch8autograd4impl17set_gradient_edgeERKN2at6TensorENS0_4EdgeE"
#define ACCUMULATE "_ZN5torch8autograd14AccumulateGradC1EN2at6TensorE"
#define DELETE_NODE "_ZN5torch8autograd10deleteNodeEPNS0_4NodeE"
#define DESTROY_NODE "_ZN5torch8autograd4NodeD2Ev"

using Handle = const uintptr_t *;

TENSORLIFE_HOOK void save(Handle, Handle, bool, bool) __asm__(SAVE);
TENSORLIFE_CXX_HOOK OwningPointer unpack1(Handle, void *) __asm__(UNPACK_1);
TENSORLIFE_CXX_HOOK OwningPointer unpack2(Handle, void *) __asm__(UNPACK_2);
TENSORLIFE_HOOK void setEdge(Handle, Handle) __asm__(SET_EDGE);
TENSORLIFE_HOOK void accumulate(void *, Handle) __asm__(ACCUMULATE);
TENSORLIFE_HOOK void deleteNode(void *) __asm__(DELETE_NODE);
TENSORLIFE_HOOK void destroyNode(void *) __asm__(DESTROY_NODE);

template <typename Visitor>
static void visitBlock(Handle Tensor, Visitor Visit) {
  if (Session Open{Session::ExistingTrace})
    if (Block *Held = Open->blockOf(*Tensor))
      Visit(*Open, *Held);
}

void save(Handle Saved, Handle Tensor, bool IsOutput, bool IsInPlace) {
  hidden<decltype(save)>(SAVE)(Saved, Tensor, IsOutput, IsInPlace);
  // With hooks, such as a checkpoint's, the graph does not have the tensor.
  visitBlock(Saved,
             [](Recorder &State, Block &Held) { State.Uses.save(Held); });
}

static OwningPointer unpack(const char *Name, Handle Saved, void *Node) {
  visitBlock(Saved, [](Recorder &State, Block &Held) {
    State.Uses.unpack(Held, State.BackwardKeepsGraph || !isInBackward());
  });
  return hidden<decltype(unpack1)>(Name)(Saved, Node);
}

OwningPointer unpack1(Handle Saved, void *Node) {
  return unpack(UNPACK_1, Saved, Node);
}

OwningPointer unpack2(Handle Saved, void *Node) {
  return unpack(UNPACK_2, Saved, Node);
}

void setEdge(Handle Tensor, Handle Edge) {
  // Where no node is seen to end, all of them would seem to stay.
  static std::atomic<bool> SeesEnds;
  if (!SeesEnds)
    SeesEnds = hidden<void>(DESTROY_NODE) || hidden<void>(DELETE_NODE);
  visitBlock(Tensor, [&](Recorder &State, Block &Result) {
    if (State.Uses.addHistory(Result))
      State.File.site(Result.Site).Traits |= Differentiable;
    if (*Edge && SeesEnds)
      State.Nodes.add(*Edge, Result.Site);
  });
  hidden<decltype(setEdge)>(SET_EDGE)(Tensor, Edge);
}

void accumulate(void *Node, Handle Tensor) {
  visitBlock(Tensor, [](Recorder &State, Block &Held) {
    State.File.site(Held.Site).Traits |= Leaf;
  });
  hidden<decltype(accumulate)>(ACCUMULATE)(Node, Tensor);
}

static void endNode(const char *Name, void *Node) {
  if (Session Open{Session::ExistingTrace})
    Open->Nodes.remove(addressOf(Node));
  hidden<void(void *)>(Name)(Node);
}

void deleteNode(void *Node) { endNode(DELETE_NODE, Node); }
void destroyNode(void *Node) { endNode(DESTROY_NODE, Node); }
