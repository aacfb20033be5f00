//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers the expressions that are neither calls nor constructions.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "frontend/cxx/survey/HandleTypes.h"
#include "matchers/Library.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/StmtVisitor.h"

using namespace clang;

namespace tensorlife {
namespace {

/// Each method sees an expression whose operands are already lowered.
class Expressions : public ConstStmtVisitor<Expressions, Operand> {
public:
  explicit Expressions(Emitter &Out) : Out(Out) {}

  // The visitor dictates these names, and finds them without virtual calls.
  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-*)

  /// Whatever has no model is unknown code.
  Operand VisitExpr(const Expr *E) {
    if (const Expr *Inner = ignoreTemporaries(E); Inner != E)
      return Out.operand(Inner);
    for (const Stmt *Child : E->children())
      if (const auto *Part = dyn_cast_or_null<Expr>(Child))
        Out.escape(Part);
    return Out.unknownResult(E);
  }

  Operand VisitCallExpr(const CallExpr *E) { return lowerCall(Out, E); }
  Operand VisitCXXConstructExpr(const CXXConstructExpr *E) {
    return lowerConstruction(Out, E);
  }
  Operand VisitCXXThrowExpr(const CXXThrowExpr *E) {
    VisitExpr(E);
    Out.use(UseKind::Throw);
    return {};
  }
  Operand VisitCXXThisExpr(const CXXThisExpr *) { return Out.thisPointer(); }
  Operand VisitCXXNullPtrLiteralExpr(const Expr *) { return Out.empty(); }
  Operand VisitImplicitValueInitExpr(const Expr *E) {
    return Out.isTracked(E) ? Out.empty() : Operand();
  }
  Operand VisitUnaryExprOrTypeTraitExpr(const Expr *) { return {}; }
  Operand VisitCXXStdInitializerListExpr(const CXXStdInitializerListExpr *E) {
    return Out.operand(E->getSubExpr());
  }
  Operand VisitOpaqueValueExpr(const OpaqueValueExpr *E) {
    return E->getSourceExpr() ? Out.operand(E->getSourceExpr()) : Operand();
  }
  Operand VisitCXXRewrittenBinaryOperator(const CXXRewrittenBinaryOperator *E) {
    return Out.operand(E->getSemanticForm());
  }

  Operand VisitCXXDefaultArgExpr(const CXXDefaultArgExpr *E) {
    if (isLibrary(E->getParam()))
      return {};
    lowerUnvisited(Out, E->getExpr());
    if (!Out.isTracked(E))
      return {};
    if (Out.kindOf(E) == TypeKind::Settings)
      return constant(E->getExpr());
    return isAbsent(E->getExpr()) ? Out.empty() : Out.value(Origin::Unknown);
  }

  Operand VisitVAArgExpr(const VAArgExpr *E) {
    if (!Out.Variadics || !Out.isTracked(E))
      return Out.unknownResult(E);
    return Out.Variadics / Element;
  }

  Operand VisitDeclRefExpr(const DeclRefExpr *E) {
    const ValueDecl *D = E->getDecl();
    if (const auto *Function = dyn_cast<FunctionDecl>(D))
      return isLibrary(Function) ? Operand()
                                 : closure(Out.temporary(), Function);
    if (Out.kindOf(E) == TypeKind::Settings &&
        constantDevice(Out, E) != Device::Unknown)
      return constant(E);
    if (nameOf(D) == "nullopt" && isLibrary(D))
      return Out.empty();

    if (const auto *Var = dyn_cast<VarDecl>(D))
      if (const Place Table = lowerFunctionTable(Out, Var))
        return Table;

    Place Where = Out.placeOf(D);
    if (const auto *Binding = dyn_cast<BindingDecl>(D); Binding && !Where)
      Where = bound(Binding);
    if (const auto [Map, Key] = Out.KeyedEntries.lookup(D); Key) {
      if (Out.Shape.isAssignedTo(E))
        Out.AssignedKeys[E] = Key;
      else
        Out.use(UseKind::Keyed, Map).Key = Key;
    }
    noteAccess(E, Where);
    return Where;
  }

  Operand VisitMemberExpr(const MemberExpr *E) {
    const auto *Field = dyn_cast<FieldDecl>(E->getMemberDecl());
    if (!Field)
      return Out.placeOf(E->getMemberDecl());
    const Expr *Base = E->getBase();
    if (E->isArrow() && Out.kindOf(Base) == TypeKind::Address)
      return readThrough(Base);
    const Place Object = E->isArrow() ? Out.pointee(Base) : Out.place(Base);
    if (!Object)
      return Out.unknownResult(E);
    if (isLibrary(Field) && Out.kindOf(E) == TypeKind::Tensor &&
        isModuleClass(dyn_cast<CXXRecordDecl>(Field->getParent())))
      return modelModuleField(Out, Object, Field);
    const Place Member = Out.placeOf(Object, Field);
    noteAccess(E, Member);
    return Member;
  }

  Operand VisitCastExpr(const CastExpr *E) {
    const Expr *From = E->getSubExpr();
    Operand Value = Out.operand(From);
    switch (E->getCastKind()) {
    case CK_NullToPointer:
      return Out.empty();
    case CK_ArrayToPointerDecay:
      if (!Value || !Out.isTracked(From))
        return {};
      Out.read(UseKind::Entries, Value.Where);
      return Out.addressOf(Value.Where / Element);
    case CK_ToVoid:
      return {};
    case CK_PointerToBoolean:
      Out.read(UseKind::Count, Value.Where);
      return {};
    case CK_PointerToIntegral:
      Out.escape(From);
      return {};
    case CK_BitCast:
      // What is hidden behind a void pointer can come back as anything.
      if (Out.kindOf(From) == TypeKind::Pointer &&
          Out.U.Types.involvesTorch(From->getType()))
        Out.escape(From);
      if (Out.U.Types.involvesTorch(E->getType()))
        return Out.unknownResult(E);
      return Value;
    default:
      Value.Moved |= E->isXValue() && From->isLValue();
      return E->isGLValue() || Out.isTracked(E) || Value.Empty ? Value
                                                               : Operand();
    }
  }

  Operand VisitUnaryOperator(const UnaryOperator *E) {
    const Expr *Of = E->getSubExpr();
    if (E->getOpcode() == UO_Deref)
      return readThrough(Of);
    if (E->getOpcode() != UO_AddrOf || Out.kindOf(E) == TypeKind::Callable)
      return Out.isTracked(E) ? Out.operand(Of) : Operand();
    if (const Place Target = Out.place(Of))
      return Out.takeAddress(Target);
    // The address of an element belongs to the block that it is in.
    if (const auto *Subscript =
            dyn_cast<ArraySubscriptExpr>(Of->IgnoreParens()))
      return Out.operand(Subscript->getBase());
    return {};
  }

  Operand VisitArraySubscriptExpr(const ArraySubscriptExpr *E) {
    const Expr *Array = E->getBase()->IgnoreParenImpCasts();
    if (Array->getType()->isArrayType() && Out.isTracked(Array) &&
        Out.place(Array))
      return Out.place(Array) / Element;
    return readThrough(E->getBase());
  }

  Operand VisitBinaryOperator(const BinaryOperator *E) {
    const Expr *Left = E->getLHS(), *Right = E->getRHS();
    if (E->getOpcode() == BO_Comma)
      return Out.operand(Right);
    if (E->isPtrMemOp())
      return VisitExpr(E);
    if (E->isEqualityOp())
      compareAddresses(Left, Right);
    if (E->getOpcode() == BO_Assign && isCudaStatus(E->getType()) &&
        namedValue(Left))
      Out.Statuses[namedValue(Left)] = allocationBehind(Out, Right);
    if (!Out.isTracked(E))
      return {};
    if (E->getOpcode() == BO_Assign)
      Out.assign(Left, Out.place(Left), Right);
    return Out.operand(Out.isTracked(Left) ? Left : Right);
  }

  Operand
  VisitAbstractConditionalOperator(const AbstractConditionalOperator *E) {
    if (!Out.isTracked(E))
      return {};
    const Place Chosen = Out.temporary();
    for (const Expr *Arm : {E->getTrueExpr(), E->getFalseExpr()}) {
      const Place Value = Out.place(Arm);
      if (Value)
        Out.emit(E->isGLValue() ? Opcode::Bind : Opcode::Copy, Chosen, Value);
    }
    return Out.resultOf(E, Chosen);
  }

  Operand VisitInitListExpr(const InitListExpr *E) {
    if (E->getNumInits() == 1 && E->isTransparent())
      return Out.operand(E->getInit(0));
    return aggregate(E, E->inits());
  }
  Operand VisitCXXParenListInitExpr(const CXXParenListInitExpr *E) {
    return aggregate(E, E->getInitExprs());
  }

  Operand VisitCXXNewExpr(const CXXNewExpr *E) {
    if (Out.kindOf(E) != TypeKind::Pointer || (E->isArray() && !Out.operand(E)))
      return Out.unknownResult(E);
    // A constructor has already made the object in its place.
    if (const Operand Constructed = Out.operand(E))
      return Constructed;
    const Place Owner = Out.allocate();
    if (const Expr *Initializer = E->getInitializer())
      Out.store(Owner / Pointee, Initializer);
    return Owner;
  }

  Operand VisitCXXDeleteExpr(const CXXDeleteExpr *E) {
    lowerDeletion(Out, E);
    return {};
  }

  Operand VisitLambdaExpr(const LambdaExpr *E) {
    const Place Object = Out.temporary();
    for (auto [Capture, Field, Captured] :
         zip(E->captures(), E->getLambdaClass()->fields(),
             E->capture_inits())) {
      if (!Captured || !Out.U.Types.isTracked(Field->getType()))
        continue;
      Place Member = Out.placeOf(Object, Field);
      if (Field->getType()->isReferenceType()) {
        Member.Path.pop_back();
        Out.initialise(Member, Field->getType(), Captured);
      } else if (Instruction *Copy = Out.store(Member, Captured);
                 Copy && !E->isInitCapture(&Capture)) {
        Copy->Source = Out.kindOf(Captured) == TypeKind::Tensor
                           ? siteOf(Out, E, Capture)
                           : SiteId();
      }
    }
    const FunctionTemplateDecl *Generic = E->getDependentCallOperator();
    if (!Generic)
      return closure(Object, E->getCallOperator());
    for (const FunctionDecl *Instance : Generic->specializations())
      closure(Object, Instance);
    return Object;
  }

  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-*)

private:
  Place constant(const Expr *E) {
    Operation Op{Origin::Settings};
    Op.Target = constantDevice(Out, E);
    if (Op.Target == Device::Unknown)
      Op.Target = Device::Accelerator;
    return Out.compute(Out.temporary(), Op).Dest;
  }

  /// Whether the default argument \p E says that there is no such argument.
  bool isAbsent(const Expr *E) {
    E = ignoreTemporaries(E);
    if (const auto *Cast = dyn_cast<CastExpr>(E))
      return Cast->getCastKind() == CK_NullToPointer;
    const auto *Construct = dyn_cast<CXXConstructExpr>(E);
    return Construct && className(E->getType()) != "variant" &&
           llvm::is_contained({TypeKind::Optional, TypeKind::Tensor},
                              Out.kindOf(E)) &&
           (Construct->getNumArgs() == 0 ||
            className(Construct->getArg(0)->getType()) == "nullopt_t");
  }

  Place closure(const Place &Object, const FunctionDecl *Function) {
    const FunctionId Callee = Out.U.functionFor(Function);
    Out.emit(Opcode::Closure, Object / Code).Callee = Callee;
    return Object;
  }

  void compareAddresses(const Expr *Left, const Expr *Right) {
    if (Out.operand(Left).Empty || Out.operand(Right).Empty)
      return;
    for (const Expr *Side : {Left, Right})
      if (Out.kindOf(Side) == TypeKind::Address && Out.place(Side))
        Out.use(UseKind::Metadata, Out.place(Side)).Accesses = Access::Identity;
  }

  Operand readThrough(const Expr *Pointer) {
    if (Out.kindOf(Pointer) == TypeKind::Callable)
      return Out.operand(Pointer);
    if (Out.kindOf(Pointer) != TypeKind::Address)
      return Out.pointee(Pointer);
    Out.read(UseKind::Data, Out.place(Pointer));
    return {};
  }

  /// Plain data that lives in a tracked object keeps that object in use.
  void noteAccess(const Expr *E, const Place &Where) {
    if (!Where)
      return;
    if (!Out.isTracked(E))
      Out.read(UseKind::Metadata, Where);
    else
      noteContainers(Out, E, Where);
  }

  Place bound(const BindingDecl *Binding) {
    const auto *Whole = cast<DecompositionDecl>(Binding->getDecomposedDecl());
    const Place Object = Out.placeOf(Whole);
    if (!Object)
      return {};
    if (const auto *Member = dyn_cast<MemberExpr>(Binding->getBinding()))
      return Out.placeOf(Object, cast<FieldDecl>(Member->getMemberDecl()));
    if (Out.kindOf(Whole->getType()) != TypeKind::Tuple)
      return Object / Element;
    const unsigned Index =
        find(Whole->bindings(), Binding) - Whole->bindings().begin();
    const Place Member = Object / Out.U.P.tupleMember(Index);
    return typeArguments(Whole->getType())[Index]->isReferenceType()
               ? Member / Pointee
               : Member;
  }

  Operand aggregate(const Expr *E, ArrayRef<Expr *> Inits) {
    const Operand Object = storeMembers(E, Inits);
    for (const Expr *Init : Inits)
      if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(Init))
        noteDefaultMember(Out, Object.Where, Default->getField());
    return Object;
  }

  Operand storeMembers(const Expr *E, ArrayRef<Expr *> Inits) {
    const Place Object = Out.isTracked(E) ? Out.temporary() : Place();
    if (E->getType()->isRecordType())
      noteDestructor(Out, E->getType(), Object);
    if (!Object)
      return {};
    if (Inits.empty())
      return Out.empty();
    const CXXRecordDecl *Class = E->getType()->getAsCXXRecordDecl();
    if (!Class || Out.kindOf(E) == TypeKind::Sequence) {
      for (const Expr *Init : Inits)
        Out.store(Class ? Object : Object / Element, Init);
      return Object;
    }
    for (const Expr *Base : Inits.take_front(Class->getNumBases()))
      if (Out.isTracked(Base))
        Out.store(Object, Base);
    for (auto [Field, Init] :
         zip(Class->fields(), Inits.drop_front(Class->getNumBases()))) {
      Place Member = Out.placeOf(Object, Field);
      if (Field->getType()->isReferenceType())
        Member.Path.pop_back();
      Out.initialise(Member, Field->getType(), Init);
    }
    return Object;
  }

  Emitter &Out;
};

} // namespace

Operand lowerExpression(Emitter &Out, const Expr *E) {
  return isBroken(E) ? lowerBrokenExpression(Out, E)
                     : adjustHandle(Out, E, Expressions(Out).Visit(E));
}

} // namespace tensorlife
