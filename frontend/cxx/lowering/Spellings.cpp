//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The text that fixes need, taken while the AST is at hand.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"
#include "clang/AST/TypeLoc.h"

using namespace clang;

namespace tensorlife {

static const Expr *asWritten(const Expr *E) {
  return E->IgnoreUnlessSpelledInSource();
}

/// Like asWritten(), but keeps parentheses that a fix can reuse.
static const Expr *withParentheses(const Expr *E) {
  const Expr *Written = asWritten(E);
  for (const Stmt *S = E; S != Written && !S->children().empty();
       S = *S->child_begin())
    if (const auto *Parens = dyn_cast<ParenExpr>(S);
        Parens && Parens->getLParen().isFileID())
      return Parens;
  return Written;
}

static bool isPostfix(const Expr *E) {
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E))
    return Operator->getOperator() == OO_Call ||
           Operator->getOperator() == OO_Subscript;
  return isa<DeclRefExpr, MemberExpr, CallExpr, ArraySubscriptExpr, ParenExpr>(
      E);
}

static bool copiesShallowly(Emitter &Out, QualType Type) {
  if (Type->isReferenceType())
    return false;
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  const TypeKind Kind = Out.kindOf(Type);
  auto Recurse = [&](QualType Part) { return copiesShallowly(Out, Part); };
  if (Kind == TypeKind::Tuple)
    return all_of(typeArguments(Type), Recurse);
  if (Kind != TypeKind::Record)
    return Kind == TypeKind::Tensor ||
           (Type->isScalarType() && !Type->isPointerType()) ||
           className(Type) == "basic_string";
  return (Class->isAggregate() || nameOf(Class) == "Example") &&
         Class->getNumBases() == 0 && !Class->hasUserDeclaredDestructor() &&
         !Class->hasUserDeclaredCopyConstructor() &&
         all_of(Class->fields(), [&](const FieldDecl *Field) {
           return Recurse(Field->getType());
         });
}

Location ampersandOf(Emitter &Out, const VarDecl *Var) {
  // Without its `&`, the variable would give decltype another type.
  if (!Var->isLocalVarDecl() || !Var->getTypeSourceInfo() ||
      !Var->getType()->isReferenceType() ||
      !copiesShallowly(Out, Var->getType().getNonReferenceType()) ||
      Out.U.Sources.text(Out.F.Text).contains("decltype"))
    return {};
  // A copy of a base would lack the rest of its object.
  if (anyWithin(Var->getInit(), [&](const Stmt *Part) {
        const auto *Cast = dyn_cast<CastExpr>(Part);
        return Cast && !Cast->path_empty() &&
               classOf(Cast->getType()) == classOf(Var->getType());
      }))
    return {};
  const auto Reference =
      Var->getTypeSourceInfo()->getTypeLoc().getAs<LValueReferenceTypeLoc>();
  return Reference && Reference.getAmpLoc().isFileID()
             ? Out.U.Sources.locate(Reference.getAmpLoc())
             : Location();
}

/// `{a.x.detach(), a.n}` for a named aggregate.
static std::string detachedAggregate(Emitter &Out, const Expr *E,
                                     StringRef Text) {
  const CXXRecordDecl *Class = E->getType()->getAsCXXRecordDecl();
  if (!isa<DeclRefExpr>(E) || !Class->isAggregate() ||
      Class->getNumBases() != 0)
    return {};
  std::string Members;
  for (const FieldDecl *Field : Class->fields()) {
    const bool IsTensor = Out.kindOf(Field->getType()) == TypeKind::Tensor;
    if (!IsTensor && Out.U.Types.involvesTorch(Field->getType()))
      return {};
    Members += (Twine(Members.empty() ? "" : ", ") + Text + "." +
                nameOf(Field) + (IsTensor ? ".detach()" : ""))
                   .str();
  }
  PrintingPolicy Policy = Out.U.AST.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  return E->getType().getCanonicalType().getUnqualifiedType().getAsString(
             Policy) +
         "{" + Members + "}";
}

std::string guardTypeIn(ASTContext &AST, bool FromGlobalScope) {
  auto Declares = [&](StringRef Space) {
    const auto *Found = AST.getTranslationUnitDecl()
                            ->lookup(&AST.Idents.get(Space))
                            .find_first<NamespaceDecl>();
    return Found && (!Found->lookup(&AST.Idents.get("NoGradGuard")).empty() ||
                     !Found->using_directives().empty());
  };
  const StringRef Space = Declares("torch") ? "torch"
                          : Declares("at")  ? "at"
                                            : "c10";
  return ((FromGlobalScope ? "::" : "") + Space + "::NoGradGuard").str();
}

SiteId siteOf(Emitter &Out, const Expr *E) {
  E = withParentheses(E);
  const TypeKind Kind = Out.kindOf(E);
  if (Kind != TypeKind::Tensor && Kind != TypeKind::Record)
    return {};
  SourceMap &Sources = Out.U.Sources;
  Site New;
  New.At = Sources.locate(E->getBeginLoc());
  New.IsTensor = Kind == TypeKind::Tensor;
  std::optional<Range> Text = Sources.editable(E->getSourceRange());
  // A macro may use its argument twice, or print it.
  if (!Text) {
    Text = Sources.macroArgument(E->getSourceRange());
    New.InMacro = Text.has_value();
  }
  if (!Text || isa<CXXDefaultArgExpr, CXXDefaultInitExpr, InitListExpr>(E))
    return Out.F.Sites.add(New);

  const unsigned Length = Text->End - Text->Begin.Offset;
  const auto *Move = dyn_cast<CallExpr>(E);
  const Expr *Moved =
      Move && Move->isCallToStdMove() ? Move->getArg(0) : nullptr;
  const std::optional<Range> Inner =
      Moved ? Sources.editable(Moved->getSourceRange()) : std::nullopt;
  if (!New.IsTensor) {
    const std::string Rebuilt = detachedAggregate(Out, E, Sources.text(*Text));
    if (Rebuilt.empty())
      return {};
    New.Detach = {{Text->Begin, Length, Rebuilt}};
  } else if (Inner && isPostfix(asWritten(Moved))) {
    New.Detach = {
        {Text->Begin, Length, (Sources.text(*Inner) + ".detach()").str()}};
  } else if (isPostfix(E)) {
    New.Detach = {{Text->end(), 0, ".detach()"}};
  } else {
    New.Detach = {{Text->Begin, 0, "("}, {Text->end(), 0, ").detach()"}};
  }
  return Out.F.Sites.add(New);
}

SiteId siteOf(Emitter &Out, const LambdaExpr *Lambda,
              const LambdaCapture &Capture) {
  const StringRef Name = nameOf(Capture.getCapturedVar());
  const std::string Initializer = (" = " + Name + ".detach()").str();
  Site New;
  New.At = Out.U.Sources.locate(Capture.getLocation());
  // A plain capture keeps its variable's const, and an initialised one does
  // not.
  if (Capture.getCapturedVar()
          ->getType()
          .getNonReferenceType()
          .isConstQualified() &&
      (Lambda->isMutable() ||
       Out.U.Sources.text(Out.F.Text).contains("decltype")))
    return Out.F.Sites.add(New);
  if (const std::optional<Range> Text = Out.U.Sources.editable(
          Capture.isExplicit() ? Capture.getLocation()
                               : Lambda->getCaptureDefaultLoc()))
    New.Detach = {{Text->end(), 0,
                   Capture.isExplicit() ? Initializer
                                        : (", " + Name + Initializer).str()}};
  return Out.F.Sites.add(New);
}

static std::string releaseOf(Emitter &Out, QualType Type, StringRef Text) {
  Type = Type.getNonReferenceType();
  const CXXRecordDecl *Record = Type->getAsCXXRecordDecl();
  if (className(Type) == "device_vector" && !Type.isConstQualified() &&
      !Text.empty())
    return (Text + ".clear(); " + Text + ".shrink_to_fit();").str();
  if (Type.isConstQualified() || !Record || !isLibrary(Record) || Text.empty())
    return {};
  const StringRef Class = className(Type);
  const TypeKind Kind = Out.kindOf(Type);
  if (Kind == TypeKind::Tensor ||
      (Kind == TypeKind::Optional && Class != "variant") ||
      isOneOf(Class, {"unique_ptr", "shared_ptr"}))
    return (Text + ".reset();").str();
  if (isOneOf(Class, {"queue", "stack", "array"}))
    return (Text + " = {};").str();
  if (isContainer(Kind) && Kind != TypeKind::Span &&
      !isOneOf(Class, {"priority_queue", "initializer_list"}))
    return (Text + ".clear();").str();
  return {};
}

/// What a path such as `a.b[i].c` starts from, if it can be evaluated twice.
/// \p IsPlain is cleared if it could be invalid in another statement.
static const Expr *rootOf(const ASTContext &AST, const Expr *E, bool &IsPlain) {
  E = E->IgnoreParenImpCasts();
  if (isa<DeclRefExpr>(E))
    return E;
  if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    if (isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()))
      return E;
    IsPlain &= !Member->isArrow();
    return rootOf(AST, Member->getBase(), IsPlain);
  }

  IsPlain = false;
  const Expr *Base = nullptr;
  SmallVector<const Expr *, 1> Indices;
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref) {
    Base = Unary->getSubExpr();
  } else if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E)) {
    Base = Subscript->getBase();
    Indices = {Subscript->getIdx()};
  } else if (const auto *Method = dyn_cast<CXXMemberCallExpr>(E);
             Method &&
             isOneOf(nameOf(Method->getMethodDecl()),
                     {"mutable_grad", "at", "back", "front", "value"}) &&
             isLibrary(Method->getMethodDecl())) {
    Base = Method->getImplicitObjectArgument();
    append_range(Indices, Method->arguments());
  } else if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
             Operator &&
             llvm::is_contained({OO_Subscript, OO_Arrow, OO_Star},
                                Operator->getOperator()) &&
             isLibrary(Operator->getCalleeDecl())) {
    Base = Operator->getArg(0);
    append_range(Indices, drop_begin(Operator->arguments()));
  }
  const bool HasEffects = any_of(Indices, [&](const Expr *Index) {
    return asWritten(Index)->HasSideEffects(AST);
  });
  return Base && !HasEffects ? rootOf(AST, Base, IsPlain) : nullptr;
}

/// Whether a variable picks the entry that \p S denotes: an index, a key, an
/// iterator, or a reference that a loop binds.
static bool isIndexed(Emitter &Out, const Stmt *S) {
  if (const auto *Ref = dyn_cast<DeclRefExpr>(S)) {
    return !isa<FunctionDecl>(Ref->getDecl()) &&
           !isContainer(Out.kindOf(Ref)) && !constantOf(Out, Ref);
  }
  const auto *Member = dyn_cast<MemberExpr>(S);
  return (Member &&
          (Member->getType()->isIntegerType() ||
           isOneOf(nameOf(Member->getMemberDecl()), {"back", "front"}))) ||
         any_of(S->children(), [&](const Stmt *Child) {
           return Child && isIndexed(Out, Child);
         });
}

/// Whether the current statement may change a variable that picks the place
/// which \p Target denotes.
static bool mayShift(Emitter &Out, const Expr *Target) {
  const Stmt *Whole = Out.Shape.Nodes.lookup(Out.Of);
  auto Writes = [](const Stmt *S) {
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const auto *Construct = dyn_cast<CXXConstructExpr>(S);
    const auto *Call = dyn_cast<CallExpr>(S);
    const FunctionDecl *Callee = Call        ? Call->getDirectCallee()
                                 : Construct ? Construct->getConstructor()
                                             : nullptr;
    return (Unary && Unary->isIncrementDecrementOp()) ||
           (Binary && Binary->isAssignmentOp()) ||
           (Callee ? !isLibrary(Callee) || !isTorch(Callee) : Call != nullptr);
  };
  auto IsName = [](const Stmt *S) { return isa<DeclRefExpr, MemberExpr>(S); };
  return anyWithin(Target, [&](const Stmt *Part) {
    if (!IsName(Part) || !cast<Expr>(Part)->isLValue())
      return false;
    const auto *Picker = cast<Expr>(Part);
    const ValueDecl *D = namedValue(Picker);
    if (isa<FunctionDecl>(D) || constantOf(Out, Picker) ||
        (Out.isTracked(Picker) && Out.kindOf(Picker) != TypeKind::Pointer))
      return false;
    const bool IsPrivate = Out.Shape.isOnlyReachedByName(D);
    return anyWithin(Whole, [&](const Stmt *Other) {
      if (IsName(Other) && namedValue(cast<Expr>(Other)) == D)
        return !Out.Shape.isOnlyRead(cast<Expr>(Other));
      return !IsPrivate && Writes(Other) &&
             !anyWithin(Target, [&](const Stmt *Own) { return Own == Other; });
    });
  });
}

static Name makeName(Emitter &Out, const ValueDecl *Root, StringRef Text,
                     QualType Type, const Place &Where) {
  const TypeKind Kind = Out.kindOf(Type);
  Name New;
  New.Where = Where;
  New.Text = Text.str();
  New.Release = releaseOf(Out, Type, Text);
  New.Owns = Kind != TypeKind::Pointer && Kind != TypeKind::Address &&
             Kind != TypeKind::Span;
  New.Visible = Out.F.Text;
  if (auto Local = Out.Shape.Locals.find(dyn_cast_or_null<VarDecl>(Root));
      Local != Out.Shape.Locals.end())
    New.Visible = Local->second.second;
  const auto *Field = dyn_cast_or_null<FieldDecl>(Root);
  New.HidesDestructor = hidesDestructor(Type);
  if (!onlyFreesOnDestruction(Type))
    New.Hazard = "a destructor does more than free memory";
  else if (sharesPlainObject(Type))
    New.Hazard = "the program may notice when a shared object is destroyed";
  else if (className(Type) == "array" &&
           Out.kindOf(heldType(Type)) != TypeKind::Tensor)
    New.Hazard = "it constructs the entries anew";
  else if (Field &&
           isSharedBetweenThreads(cast<CXXRecordDecl>(Field->getParent())))
    New.Hazard = "another thread may see the emptied value";

  if (Root)
    New.Hidden = Out.Shape.shadowsOf(Root, New.Visible);
  return New;
}

NameId nameOf(Emitter &Out, const Expr *E, const Place &Where) {
  bool IsPlain = true;
  const Expr *Root = rootOf(Out.U.AST, E, IsPlain);
  const std::optional<Range> Text = Out.U.Sources.editable(E->getSourceRange());
  std::string Spelled = Text ? Out.U.Sources.text(*Text).str() : "";
  if (Text && !isPostfix(withParentheses(E)))
    Spelled = "(" + Spelled + ")";
  Name New = makeName(Out, Root ? namedValue(Root) : nullptr, Spelled,
                      E->IgnoreParenImpCasts()->getType(), Where);
  if (!Root)
    New.Release.clear();
  New.MayShift = !IsPlain && mayShift(Out, E);
  New.IsFixed = llvm::is_contained(Where.Path, Element) && !isIndexed(Out, E);
  return Out.F.Names.add(std::move(New));
}

static void noteContainers(Emitter &Out, const ValueDecl *Root, StringRef Text,
                           QualType Type, const Place &Where, bool IsPlain) {
  Type = Type.getNonReferenceType();
  const TypeKind Kind = Out.kindOf(Type);
  if (Text.empty() || Root->isImplicit() || !Out.U.Types.involvesTorch(Type))
    return;
  if (Kind == TypeKind::Record && Where.Path.size() < 2)
    for (const FieldDecl *Field : Type->getAsCXXRecordDecl()->fields()) {
      // What can't be changed from here is named, but gets no release.
      const bool IsLocked =
          Type.isConstQualified() || Field->getAccess() != AS_public;
      if (!nameOf(Field).empty())
        noteContainers(Out, Root, (Text + "." + nameOf(Field)).str(),
                       IsLocked ? Field->getType().withConst()
                                : Field->getType(),
                       Out.placeOf(Where, Field), IsPlain);
    }
  if (Kind == TypeKind::Owner && Where.Path.empty() &&
      !isContainerHandle(Out.kindOf(heldType(Type))) &&
      isContainer(Out.kindOf(heldType(Type))))
    noteContainers(Out, Root, ("(*" + Text + ")").str(), heldType(Type),
                   Where / Pointee, /*IsPlain=*/false);
  if (!isContainer(Kind) || Kind == TypeKind::Span)
    return;

  const Place Container = isContainerHandle(Kind) ? Where / Pointee : Where;
  if (any_of(Out.F.Containers, [&](NameId Known) {
        const Name &Other = Out.F.Names[Known];
        return Other.Where.Root == Container.Root &&
               Other.Where.Path == Container.Path;
      }))
    return;
  Name New = makeName(Out, Root, Text, Type, Container);
  if (!IsPlain && New.Hazard.empty())
    New.Hazard = "the path to it may not be valid here";
  Out.F.Containers.push_back(Out.F.Names.add(std::move(New)));
}

void noteContainers(Emitter &Out, const Expr *E, const Place &Where) {
  if (!isContainer(Out.kindOf(E)) || llvm::is_contained(Where.Path, Element))
    return;
  bool IsPlain = true;
  const Expr *Root = rootOf(Out.U.AST, E, IsPlain);
  const std::optional<Range> Text = Out.U.Sources.editable(E->getSourceRange());
  if (Root && Text)
    noteContainers(Out, namedValue(Root), Out.U.Sources.text(*Text),
                   E->getType(), Where, IsPlain);
}

void noteLocal(Emitter &Out, const VarDecl *Var) {
  const QualType Type = Var->getType();
  const TypeKind Kind = Out.kindOf(Type);
  const bool HoldsTensor =
      Kind == TypeKind::Tensor ||
      (className(Type) == "optional" &&
       Out.kindOf(heldType(Type)) == TypeKind::Tensor) ||
      (Kind == TypeKind::Record && copiesShallowly(Out, Type));
  if (HoldsTensor && Var->hasLocalStorage() && !Type->isReferenceType() &&
      !nameOf(Var).empty())
    Out.F.Locals.push_back(Out.F.Names.add(
        makeName(Out, Var, nameOf(Var), Type, Out.placeOf(Var))));
}

void noteContainers(Emitter &Out, const VarDecl *Var) {
  noteLocal(Out, Var);
  noteContainers(Out, Var, nameOf(Var), Var->getType(), Out.placeOf(Var),
                 /*IsPlain=*/true);
}

} // namespace tensorlife
