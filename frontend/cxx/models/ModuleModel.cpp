//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Modules, their holders, and optimizers.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

static bool runsOtherModules(const CXXRecordDecl *Class) {
  return isLibrary(Class) &&
         isOneOf(nameOf(Class), {"SequentialImpl", "AnyModule"});
}

static bool runsFunction(const CXXRecordDecl *Class) {
  return isLibrary(Class) && nameOf(Class) == "FunctionalImpl";
}

/// Whether a module of this class has weights. An activation has none.
static bool hasParameters(Emitter &Out, const CXXRecordDecl *Class) {
  Class = Class ? Class->getDefinition() : nullptr;
  if (!Class)
    return false;
  if (isInNamespace(Class, "jit") || runsOtherModules(Class))
    return true;
  if (isLibrary(Class) &&
      (nameOf(Class) == "Module" || nameOf(Class).ends_with("LossImpl")))
    return false;
  return any_of(Class->fields(),
                [&](const FieldDecl *Field) {
                  return Out.U.Types.involvesTorch(Field->getType());
                }) ||
         any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
           return hasParameters(Out, Base.getType()->getAsCXXRecordDecl());
         });
}

/// Pointers to the user's modules that \p Holder runs. Each is also a callable.
static Place layersOf(Emitter &Out, const Place &Holder) {
  return Holder / Out.U.P.field("#layers") / Element;
}

static SmallVector<const FunctionDecl *>
forwardsOf(const CXXRecordDecl *Class) {
  SmallVector<const FunctionDecl *> Found;
  auto Collect = [&](const CXXRecordDecl *Declaring) {
    for (const CXXMethodDecl *Method : Declaring->methods())
      if (nameOf(Method) == "forward")
        Found.push_back(Method);
    return Found.empty();
  };
  if (Collect(Class))
    Class->forallBases(Collect);
  return Found;
}

/// Weight normalisation sets a layer's weight in each forward(), and then runs
/// the layer. That run is the weight's only use, so it does not escape.
static void takeAssignedWeights(Emitter &Out, const Place &Module,
                                SmallVectorImpl<Place> &Inputs) {
  SmallVector<Place, 2> Weights;
  Instruction *Previous = nullptr;
  for (Instruction &I : Out.F.Blocks[Out.Current].Instructions) {
    if (I.computes(Origin::Parameter) && I.Subject == Module) {
      Weights.push_back(I.Dest);
    } else if (I.Kind == Opcode::Copy && is_contained(Weights, I.Dest)) {
      Inputs.push_back(I.Dest);
      if (Previous->isUse(UseKind::Escape) && Previous->Args == I.Args)
        Previous->Use = UseKind::Data;
    }
    Previous = &I;
  }
}

Operand modelForward(Emitter &Out, const Place &Module, QualType Type,
                     Exprs Args) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  // A script, or a body in another file, may take gradients of its input.
  const bool IsOpaque = !isLibrary(Class) || isInNamespace(Class, "jit");
  SmallVector<Place, 2> Inputs;
  for (const Expr *Arg : Args) {
    if (!Out.isTracked(Arg) || Out.kindOf(Arg) == TypeKind::Settings ||
        !Out.place(Arg))
      continue;
    Inputs.push_back(Out.place(Arg));
    if (IsOpaque)
      Out.use(UseKind::OpaqueInput, Inputs.back());
  }
  if (!isLibrary(Class))
    Out.read(UseKind::EscapeMutable, Module);
  else if (Module && !Inputs.empty() && nameOf(Out.Definition) == "forward")
    takeAssignedWeights(Out, Module, Inputs);

  Operation Op{Origin::Model};
  Op.RequiresGrad = IsOpaque || hasParameters(Out, Class);
  Op.IsOpaque = IsOpaque;
  if (!Op.RequiresGrad) {
    // Dropout, Identity and Flatten may return their input.
    const StringRef Name = nameOf(Class);
    Op.From = Origin::Operator;
    if (Name.ends_with("LossImpl")) {
      Op.Shape = ResultShape::Loss;
      Op.Extent = Size::Small;
    } else if (Name.contains("Dropout") || Name.contains("latten") ||
               Name == "IdentityImpl") {
      Op.Alias = Aliasing::MayAlias;
    }
  }
  Instruction &Forward = Out.compute(Out.temporary(), Op, Inputs);
  Forward.Subject = Module;
  const bool HasLayers = runsOtherModules(Class) || runsFunction(Class);
  if (IsOpaque || HasLayers || hasInPlaceOption(Class))
    Forward.Accesses = Access::Write;
  if (layerReadsGradFlag(Class))
    Forward.Accesses = Access::GradFlag;
  const Place Result = Forward.Dest;
  if (HasLayers && !Module)
    Out.use(UseKind::Unfollowed);
  if (HasLayers && Module) {
    // Which layer comes first is not known, so each gets both.
    const Place Input = Out.temporary();
    for (const Place &Either :
         llvm::concat<const Place>(Inputs, ArrayRef(Result)))
      Out.store(Input, Either);
    const Place Own = callWith(Out, {}, layersOf(Out, Module) / Pointee, Input);
    Out.F.Blocks[Out.Current].Instructions.back().IsOptional = true;
    // What one gives may go on to a layer that works in place.
    Out.use(UseKind::Metadata, Own).Accesses = Access::Write;
    const Place Output = Out.temporary();
    Out.store(Output, Own);
    Out.store(Output, Result);
    return Output;
  }
  return Result;
}

static Place parameterOf(Emitter &Out, const Place &Module, bool Trainable) {
  Operation Op{Origin::Parameter};
  Op.RequiresGrad = Trainable;
  Instruction &Parameter = Out.compute(Out.temporary(), Op);
  Parameter.Subject = Module;
  return Parameter.Dest;
}

static void freeze(Emitter &Out, const Place &Module) {
  Out.use(UseKind::Freeze, parameterOf(Out, Module, /*Trainable=*/true));
}

const CXXRecordDecl *moduleClassOf(Emitter &Out, const Expr *E) {
  const QualType Type =
      Out.kindOf(E) == TypeKind::Owner ? heldType(E->getType()) : E->getType();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return isModuleClass(Class) ? Class : nullptr;
}

/// Such an embedding is frozen, unless its options say otherwise.
static bool makesPretrained(const Expr *E) {
  const auto *Call = dyn_cast<CallExpr>(E->IgnoreUnlessSpelledInSource());
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && isTorch(Callee) && nameOf(Callee) == "from_pretrained";
}

/// Lets \p Holder run code that is not followed, if \p Arg is the project's.
static void adoptUnknown(Emitter &Out, const Place &Holder, const Expr *Arg) {
  Out.escape(Arg);
  if (Holder && Out.isTracked(Arg) && Out.place(Arg))
    Out.store(layersOf(Out, Holder), Out.value(Origin::Unknown));
}

/// Lets the Sequential or AnyModule \p Holder run the user's modules in \p
/// Args.
static void adoptModules(Emitter &Out, const Place &Holder, Exprs Args) {
  for (const Expr *Arg : Args) {
    const bool IsHeld = Out.kindOf(Arg) == TypeKind::Owner;
    const CXXRecordDecl *Class = moduleClassOf(Out, Arg);
    const Place Layer = IsHeld ? Out.pointee(Arg) : Out.place(Arg);
    if (!Holder || !Layer || !Class || layerReadsGradFlag(Class)) {
      adoptUnknown(Out, Holder, Arg);
    } else if (runsOtherModules(Class) || runsFunction(Class)) {
      Out.store(layersOf(Out, Holder), layersOf(Out, Layer));
    } else if (!isLibrary(Class)) {
      const SmallVector<const FunctionDecl *> Forwards = forwardsOf(Class);
      if (Forwards.size() != 1) {
        adoptUnknown(Out, Holder, Arg);
        continue;
      }
      const FunctionId Forward = Out.U.functionFor(Forwards[0]);
      Out.emit(Opcode::Closure, Layer / Code).Callee = Forward;
      Out.emit(Opcode::Bind, layersOf(Out, Holder), Layer);
    }
  }
}

bool noteInPlaceOption(Emitter &Out, Exprs Args) {
  bool IsOn = false, IsUnknown = false;
  for (const Expr *Arg : Args)
    anyWithin(Arg, [&](const Stmt *S) {
      const auto *Part = dyn_cast<Expr>(S);
      if (Part && Part->getType()->isBooleanType() &&
          !isa<CXXDefaultArgExpr>(Part)) {
        IsOn |= constantOf(Out, Part) == 1;
        IsUnknown |= !constantOf(Out, Part);
      } else if (const auto *Call = dyn_cast<CallExpr>(S)) {
        IsUnknown |=
            !Call->getDirectCallee() || !isTorch(Call->getDirectCallee());
      } else if (isa<DeclRefExpr, MemberExpr>(S)) {
        IsUnknown |= hasInPlaceOption(classOf(Part->getType()));
      }
      return false;
    });
  if (IsOn)
    Out.use(UseKind::InPlaceLayer);
  return IsOn || IsUnknown;
}

void constructModule(Emitter &Out, const Place &Module, QualType Type,
                     Exprs Args) {
  Out.emit(Opcode::Clear, Module);
  if (hasInPlaceOption(classOf(Type)))
    noteInPlaceOption(Out, Args);
  adoptModules(Out, Module, Args);
  // A chain of activations and poolings has nothing to train.
  if (!Args.empty() && all_of(Args, [&](const Expr *Arg) {
        const CXXRecordDecl *Class = moduleClassOf(Out, Arg);
        return Class && (!hasParameters(Out, Class) || makesPretrained(Arg));
      }))
    freeze(Out, Module);
}

Operand modelModuleField(Emitter &Out, const Place &Module,
                         const FieldDecl *Field) {
  // libtorch's other tensor members are buffers, such as a running mean.
  return parameterOf(Out, Module,
                     nameOf(Field).contains("weight") ||
                         nameOf(Field).contains("bias"));
}

/// A holder's call operator is the forward() of its module.
static Operand callHolder(Emitter &Out, const CallSite &C) {
  const QualType Type = heldType(C.ObjectType);
  const Place Module = C.Object ? C.Object / Pointee : Place();
  const FunctionDecl *Forward =
      pickOverload(Out, forwardsOf(Type->getAsCXXRecordDecl()), C.Args);
  if (!Forward || !Out.U.functionFor(Forward))
    return modelForward(Out, Module, Type, C.Args);
  return Out.resultOf(C.E,
                      callFunction(Out, Forward, Module, C.Args,
                                   cast<CXXMethodDecl>(Forward)->isVirtual()));
}

static bool isModuleList(QualType Type) {
  return className(Type) == "ModuleListImpl";
}

/// A pointer to one of the user's modules in \p List, or to a layer that we
/// have not seen added.
static Place entryOf(Emitter &Out, const Place &List) {
  const Place Entry = Out.temporary();
  Out.store(Entry, Out.value(Origin::Unknown));
  Out.store(Entry, layersOf(Out, List));
  return Entry;
}

/// The calls that lead from a ModuleList to a layer of the user's class.
static Modelled findLayer(Emitter &Out, const CallSite &C) {
  if (!C.Object)
    return std::nullopt;
  if (C.Name == "as")
    return Operand(Out.addressOf(C.Object));
  if (!isModuleList(C.ObjectType))
    return std::nullopt;
  if (C.Operator == OO_Subscript || C.Name == "ptr")
    return Operand(entryOf(Out, C.Object));
  if (C.Name == "at")
    return Operand(entryOf(Out, C.Object) / Pointee);
  if (C.Name == "begin")
    return Operand(Out.addressOf(entryOf(Out, C.Object)));
  return std::nullopt;
}

static Modelled moduleMethod(Emitter &Out, const CallSite &C) {
  if (const Modelled Layer = findLayer(Out, C))
    return Layer;
  if (C.Operator == OO_Call || C.Name.starts_with("forward") ||
      C.Name == "run_method") {
    // The class that declares forward() is the one whose weights count.
    const auto *Method = cast<CXXMethodDecl>(C.Callee);
    return modelForward(Out, C.Object,
                        isLibrary(C.ObjectType->getAsCXXRecordDecl())
                            ? C.ObjectType
                            : Method->getFunctionObjectParameterType(),
                        C.Args);
  }
  auto Buffers = [&] { return C.Object / Out.U.P.field("#buffers") / Element; };
  if (C.Name == "register_buffer") {
    // The module's own handle keeps the tensor alive.
    const Place Buffer = Out.temporary();
    Out.store(Buffer, C.Args[1]);
    // Moving or loading the module replaces the data behind that handle.
    Out.use(UseKind::Metadata, Buffer).Accesses = Access::Identity;
    if (C.Object)
      Out.store(Buffers(), Buffer);
    return Operand(Buffer);
  }
  if (C.Name == "register_module" || C.Name == "replace_module")
    return Out.operand(C.Args[1]);
  if (isOneOf(C.Name, {"parameters", "named_parameters", "register_parameter",
                       "buffers", "named_buffers"})) {
    for (const Expr *Arg : C.Args)
      Out.escape(Arg);
    if (C.Object && C.Name.ends_with("buffers"))
      Out.use(UseKind::Escape, Buffers());
    const bool Frozen = C.Args.size() == 3 && constantOf(Out, C.Args[2]) != 1;
    return Operand(
        parameterOf(Out, C.Object, C.Name.contains("parameter") && !Frozen));
  }
  if (C.Name == "push_back") {
    adoptModules(Out, C.Object, C.Args);
    return Operand();
  }
  if (C.Name == "eval" || (C.Name == "train" && C.Args.size() == 1 &&
                           constantOf(Out, C.Args[0]) == 0))
    Out.use(UseKind::Evaluate);
  // These hand out the layers, for code that we may not see.
  if (C.Object && Out.U.Types.involvesTorch(C.E->getType()) &&
      runsOtherModules(C.ObjectType->getAsCXXRecordDecl()))
    Out.use(UseKind::Escape, layersOf(Out, C.Object));
  if (C.Name == "zero_grad")
    Out.use(UseKind::ZeroGrad);
  for (const Expr *Arg : C.Args) {
    if (Out.kindOf(Arg) != TypeKind::Settings)
      Out.escape(Arg);
    else if (C.Name == "to" && constantDevice(Out, Arg) != Device::Host)
      Out.use(UseKind::MoveModel);
  }
  if (Out.kindOf(C.E) == TypeKind::Module)
    return Operand(C.Object);
  return Out.unknownResult(C.E);
}

Modelled modelModuleCall(Emitter &Out, const CallSite &C) {
  if (!isTorch(C.Callee))
    return std::nullopt;
  const auto *Method = dyn_cast<CXXMethodDecl>(C.Callee);
  // This fills the registered tensors, and keeps no hold on the module.
  if (!Method && C.Name == "load" && !C.Args.empty() &&
      moduleClassOf(Out, C.Args[0])) {
    Out.read(UseKind::Data, Out.place(C.Args[0]));
    for (const Expr *Arg : drop_begin(C.Args))
      Out.escape(Arg);
    return Operand();
  }
  if (!Method)
    return std::nullopt;
  const CXXRecordDecl *Class = Method->getParent();

  if (makesPretrained(C.E)) {
    for (const Expr *Arg : C.Args)
      Out.escape(Arg);
    const Place Holder = Out.allocate();
    freeze(Out, Holder / Pointee);
    return Operand(Holder);
  }
  if (!C.Receiver)
    return std::nullopt;
  if (isInNamespace(Class, "optim") && C.Args.size() <= 1 &&
      isOneOf(C.Name, {"zero_grad", "step"})) {
    Out.use(C.Name == "step" ? UseKind::Optimize : UseKind::ZeroGrad);
    for (const Expr *Closure : C.Args)
      Out.escape(Closure);
    return Out.unknownResult(C.E);
  }
  if (nameOf(Class) == "ModuleHolder" && C.Operator == OO_Call)
    return callHolder(Out, C);
  if (nameOf(Class) == "ModuleHolder" && C.Operator == OO_Subscript)
    return C.Object && isModuleList(heldType(C.ObjectType))
               ? Operand(entryOf(Out, C.Object / Pointee))
               : Out.unknownResult(C.E);
  if (Out.kindOf(Method->getFunctionObjectParameterType()) ==
          TypeKind::Module ||
      Out.kindOf(C.ObjectType) == TypeKind::Module)
    return moduleMethod(Out, C);
  return std::nullopt;
}

} // namespace tensorlife
