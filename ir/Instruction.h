//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The few kinds of fact that every function is lowered to.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_INSTRUCTION_H
#define TENSORLIFE_IR_INSTRUCTION_H

#include "ir/Source.h"
#include "matchers/Operators.h"
#include "support/ThinVector.h"
#include "llvm/ADT/SmallVector.h"

namespace tensorlife {

using VariableId = Id<struct Variable>;
using FunctionId = Id<struct Function>;
using ScopeId = Id<struct Scope>;
using StatementId = Id<struct Statement>;
using SiteId = Id<struct Site>;
using NameId = Id<struct Name>;
using DoubtId = Id<struct Doubt>;
using DatumId = Id<struct Datum>;

/// One move along an access path. Those not listed here are named fields.
using Selector = Id<struct SelectorName>;
constexpr Selector Pointee{0};  ///< What a pointer or a reference refers to.
constexpr Selector Element{1};  ///< Every entry of a container.
constexpr Selector Gradient{2}; ///< A tensor's gradient slot.
constexpr Selector Code{3};     ///< The function that a callable runs.
constexpr Selector MapKey{4};   ///< The first member of a tuple or a pair.
constexpr Selector MapValue{5}; ///< The second member.

/// A variable, or something reached from it.
struct Place {
  VariableId Root;
  ThinVector<Selector> Path;

  explicit operator bool() const { return bool(Root); }
  bool operator==(const Place &Other) const {
    return Root == Other.Root && Path == Other.Path;
  }
  /// The end of its path, if it has one.
  Selector last() const { return Path.empty() ? Selector() : Path.end()[-1]; }
  Place operator/(Selector Next) const {
    Place Longer = *this;
    Longer.Path.push_back(Next);
    return Longer;
  }
};

/// These three are ordered so that the join of two is the greater.
enum class Device : uint8_t { Unset, Host, Unknown, Accelerator };
enum class Size : uint8_t {
  Unset,
  Small,
  Unknown,
  Moderate, ///< From a factory, with constant sizes.
  Dynamic,  ///< From a factory, with sizes chosen at run time.
  Large
};
/// In floats: under 64 KiB is small, and from 4 MiB on is large.
constexpr Size sizeOfElements(uint64_t Count) {
  return Count < 1U << 14   ? Size::Small
         : Count < 1U << 20 ? Size::Moderate
                            : Size::Large;
}

/// A global switch.
enum class Switch : uint8_t { Autograd, Autocast, Collector };
enum class Mode : uint8_t { On, Off, Unknown };

enum class Origin : uint8_t {
  Initial,  ///< What a variable holds before the code that we see runs.
  Unknown,  ///< The result of code that we can't see.
  Settings, ///< A device or tensor options.
  Operator,
  Model,
  Parameter,
  Gradient,
  DeviceMalloc, ///< Raw device or pinned memory.
  Borrow, ///< The address of a tensor's data, or a tensor over an address.
  Loan,   ///< A reference or a view of plain data, such as sizes().
};

/// How a Compute instruction makes its value.
struct Operation {
  Origin From = Origin::Operator;
  Aliasing Alias = Aliasing::Copy;
  ResultShape Shape = ResultShape::Other;
  Device Target = Device::Unset;
  Size Extent = Size::Unset;
  uint8_t ElementBytes = 0; ///< Zero if the type is not in sight.
  bool CutsGraph = false;
  bool MayCutGraph = false; ///< It shows no graph, but a gradient may pass.
  bool RequiresGrad = false;
  bool MayRequireGrad = false; ///< A factory whose options are not in sight.
  bool MayBeOperand = false;   ///< For some arguments, whatever Alias says.
  bool ChangesType = false;
  bool Clones = false;
  bool Narrows = false;    ///< A view of a small part of its operand.
  bool TakesFirst = false; ///< That part is entry 0 of the first axis.
  bool AddsAxis = false;
  bool IsOpaque = false; ///< A model that may take gradients of its own.
  bool Loads = false;    ///< Reads a checkpoint from a file.
  bool IsPart = false; ///< An entry or a member of a bundle of unknown layout.
  bool SparesOperands = false; ///< Its node in a graph saves none of them.
  Selector Label = {}; ///< The key or the name of a part, if it is in sight.
  /// For a Dynamic extent: Elements times these integers, where a caller may
  /// know them.
  ThinVector<VariableId> Factors = {};
  uint64_t Elements = 0;

  bool detaches() const { return CutsGraph && Alias == Aliasing::View; }
};

enum class UseKind : uint8_t {
  // Of a value.
  Data,
  Metadata,
  Scalar, ///< item(): the value has one element.
  Export, ///< Printed or saved, so read on the host.
  Backward,
  BackwardRetained,
  InspectGraph,
  OpaqueInput, ///< Given to a model that may take gradients of its own.
  RetainGrad,  ///< Throws unless the value has a graph.
  PerToken,    ///< A loss takes it as one row of scores for each token.
  LoadInto,    ///< Its data is copied into a model or an optimizer.
  /// The first operand's graph keeps the second, such as a hook. A sole operand
  /// is kept by the graph of the function's result.
  Attach,
  DetachInPlace,
  RequireGrad,
  Freeze,
  InFlight, ///< Read by asynchronous work, until the next synchronisation.
  Free,
  Adopt,  ///< A deleter will free this address.
  Pass,   ///< A library or a kernel gets this address, but never owns it.
  Keep,   ///< This loan is stored where it is not followed.
  Lend,   ///< This loan was an argument of the call at the same location.
  Escape, ///< Unknown code gets the value.
  EscapeMutable, ///< Unknown code gets the place.
  // Of a place, or of a container.
  Pin,      ///< A box holds the same entries.
  Share,    ///< Another thread can reach it.
  Callback, ///< A library gets this callable, and may run it on any thread.
  /// Unknown code gets this object. It is taken to leave the members alone,
  /// which is enough for a finding and not for a proof.
  Glimpse,
  Memoise, ///< A cache of results keeps this object for good.
  Mention, ///< The variable is named, whatever becomes of its value.
  Count,
  Front,
  Back,
  Keyed, ///< The entry at the instruction's key.
  Entries,
  Remove,
  /// Code runs that is not followed. With an operand, it is the destructor of
  /// that object, and may run at any later time.
  Unfollowed,
  // Of the whole program; these have no operand.
  Synchronize,       ///< Waits for all the work on a device.
  SynchronizeStream, ///< Waits for some of it.
  SideStream,
  Capture, ///< A CUDA graph is recorded or replayed.
  /// A weak pointer, a deleter or a destructor may tell when an object on the
  /// heap dies.
  WatchLifetime,
  ReadGradMode,
  GraphInGradient, ///< A backward pass leaves gradients that have a graph.
  ClearCasts,      ///< Autocast forgets the weights that it has converted.
  InPlaceLayer,    ///< A layer is told to overwrite its input.
  /// A call for a plain value with no body in sight. The linker drops it, or
  /// turns it into Unfollowed.
  Query,
  ZeroGrad,
  MoveModel,     ///< To a device. The Subject is that model, if it is known.
  OffloadModel,  ///< The Subject goes back to the host.
  Evaluate,      ///< A model is put into evaluation mode.
  ChooseMode,    ///< A flag, which its statement tests, picks training or that.
  EndEpoch,      ///< A framework calls this function after each of its epochs.
  WhileTraining, ///< This path is taken only by a module in training mode.
  /// A guard that dies at once, for want of a name. To is Off if switching
  /// autograd off is all that it does.
  IdleGuard,
  CallOut, ///< The project's own code that we can't see, called for its effect.
  Throw,
  KeepException, ///< A handler stores its exception where that outlasts it.
  Optimize,      ///< An optimizer's step.
  // In code that Clang dropped. The linker turns these into Train or CallOut.
  LostBackward,
  LostCall,
  Train, ///< Unknown code that is given a model.
};

enum class Opcode : uint8_t {
  Label, ///< Does nothing; paths meet here.
  Copy,  ///< Dest = Args[0], member by member.
  Bind,  ///< Dest points to Args[0].
  /// Dest owns a new object. If Op is from a Model, that has weights of its
  /// own. If Op also Clones, its parts stand for copies of another model's, and
  /// if Op IsOpaque, it is a library's whole model.
  New,
  Closure, ///< Dest runs Callee.
  Compute, ///< Dest = Op(Args), placed as Settings say.
  Mutate,  ///< The tensor Args[0] is changed in place by the other Args.
  Use,
  Clear, ///< Dest lets go of what it holds.
  End,   ///< The variable Dest dies.
  /// Dest = Callee(Args). Each of Args is a temporary that points to the
  /// argument, and the first one to the receiver. With no Callee, the
  /// receiver is a callable.
  Call,
  EnterGuard,
  LeaveGuard,
  SetMode,
  Assume,   ///< This path is taken only if the flag Key is On, or Off.
  Catch,    ///< An exception from the try that is this one's scope arrives.
  Boundary, ///< A statement starts: a fix may insert code here.
  NextIteration, ///< The back edge of the loop that is this one's scope.
};

/// A large project has millions, so the members are ordered to pack.
struct Instruction {
  Place Dest;
  llvm::SmallVector<Place, 1> Args;
  ThinVector<Place> Settings;
  /// Whose forward() or parameters a Compute stands for. For a Call, the
  /// pointer whose allocation's status is an argument.
  Place Subject;

  Operation Op;
  Opcode Kind = Opcode::Label;
  UseKind Use = UseKind::Data;
  /// What it may do with Args. Identity marks a Bind whose address the program
  /// itself takes, a New with no owner, and a Copy that gives up ownership.
  Access Accesses = Access::None;
  Switch Sets = Switch::Autograd;
  Mode To = Mode::Unknown;
  bool IfDefined = false; ///< See Assumes.
  /// For a Free or an Adopt: the right destructor runs.
  bool IsVirtual = false;
  bool IsOptional = false; ///< A Call that does nothing if it has no target.

  bool Moves = false;    ///< A Copy that empties its source.
  bool Appends = false;  ///< A Copy that adds an entry to a container.
  bool AtFront = false;  ///< An append that makes the first entry.
  bool StandsIn = false; ///< A Copy for an argument that is really a reference.
  bool Sweeps = false;   ///< A Copy that in time takes each entry of a map.
  bool Assumed = false;  ///< A Clear that a branch's condition implies.
  /// An Escape to code that is taken to differentiate nothing, which is enough
  /// for a finding and not for a proof.
  bool OnlyComputes = false;

  /// For a Call: the integer variable that each argument is, if it is one.
  ThinVector<VariableId> KeyArgs;
  VariableId Key; ///< The integer that a Keyed use or an append is at.
  DatumId Passes; ///< For a Call: its Related are those of each of Args.
  FunctionId Callee;
  /// Stands for this function as unknown code, so the linker drops it if the
  /// function's body turns up. With IfDefined, it is the other way round.
  FunctionId Assumes;

  Location At;
  ScopeId In;
  StatementId Of;
  SiteId Source; ///< The expression that a Copy reads, or that makes a view.
  NameId Target; ///< How an assignment spells its Dest.
  DoubtId Cause; ///< What unknown code this stands for, if it stands for any.

  bool isUse(UseKind K) const { return Kind == Opcode::Use && Use == K; }
  bool may(Access A) const { return (Accesses & A) != Access::None; }
  bool lends() const {
    return computes(Origin::Borrow) || computes(Origin::Loan);
  }
  bool readsOnlyMetadata() const {
    return isUse(UseKind::Metadata) || isUse(UseKind::Keep) ||
           isUse(UseKind::Lend) || computes(Origin::Loan);
  }
  bool synchronizes() const {
    return isUse(UseKind::Synchronize) || isUse(UseKind::SynchronizeStream);
  }
  bool isBackward() const {
    return isUse(UseKind::Backward) || isUse(UseKind::BackwardRetained);
  }
  bool trains() const {
    return isBackward() || isUse(UseKind::Optimize) || isUse(UseKind::Train);
  }
  bool wantsGradient() const {
    return trains() || isUse(UseKind::RequireGrad) ||
           (computes(Origin::Settings) && Op.RequiresGrad);
  }
  bool isEscape() const {
    return isUse(UseKind::Escape) || isUse(UseKind::EscapeMutable) ||
           isUse(UseKind::Pass);
  }
  bool makesWeights() const {
    return Kind == Opcode::New && Op.From == Origin::Model;
  }
  bool computes(Origin O) const {
    return Kind == Opcode::Compute && Op.From == O;
  }
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_INSTRUCTION_H
