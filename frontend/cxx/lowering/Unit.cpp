//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Describes a unit's functions, classes and globals, and who else can see
/// them.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Unit.h"

#include "frontend/cxx/lowering/Emitter.h"
#include "frontend/cxx/lowering/Lower.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Index/USRGeneration.h"

using namespace clang;

namespace tensorlife {

static bool isInInstantiation(const Decl *D) {
  const auto *DC = dyn_cast<DeclContext>(D);
  for (DC = DC ? DC : D->getDeclContext(); DC; DC = DC->getParent()) {
    const auto *Function = dyn_cast<FunctionDecl>(DC);
    if ((Function && Function->isTemplateInstantiation()) ||
        isa<ClassTemplateSpecializationDecl>(DC))
      return true;
  }
  return false;
}

static std::string symbolOf(const Decl *D) {
  SmallString<128> Symbol;
  return index::generateUSRForDecl(D, Symbol) ? "" : Symbol.str().str();
}

Linkage Unit::linkageOf(const NamedDecl *D, const Decl *Definition) {
  Linkage Link;
  // A header's static function is the same wherever it is included. An
  // instantiation with a type that is local to one file is not.
  if (D->isExternallyVisible() ||
      (isDeclaredInHeader(D) && !isInInstantiation(D)))
    Link.Symbol = symbolOf(D);
  Link.Declared = Sources.locate(D->getCanonicalDecl()->getLocation());
  if (Definition)
    Link.Defined = Sources.locate(Definition->getLocation());
  return Link;
}

/// Whether \p T leads to a callable that can be any of the project's, as a
/// queue, a pool or a table of functions does.
static bool keepsJobs(QualType T, unsigned Levels = 2) {
  if (T->isFunctionPointerType())
    return true;
  const CXXRecordDecl *Class =
      classOf(T->isPointerType() ? T->getPointeeType() : T);
  if (!Class)
    return false;
  if (isLibrary(Class))
    return isStd(Class) &&
           (isOneOf(nameOf(Class),
                    {"function", "move_only_function", "packaged_task"}) ||
            any_of(typeArguments(T),
                   [&](QualType Part) { return keepsJobs(Part, Levels); }));
  return Levels != 0 && any_of(Class->fields(), [&](const FieldDecl *Field) {
           return keepsJobs(Field->getType(), Levels - 1);
         });
}

/// Whether a parameter of type \p T may get a raw block, and then free or keep
/// it. Most such functions only launch a kernel, which their facts will show.
bool Unit::mayGetBlock(QualType T) {
  return Survey.KnowsCuda && Types.kindOf(T) == TypeKind::Address &&
         T->isPointerType() && !T->getPointeeType().isConstQualified();
}

bool Unit::mayMatter(const FunctionDecl *Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  return (Method &&
          (Method->getParent()->isLambda() ||
           Survey.RelevantClasses.contains(Method->getParent()) ||
           keepsJobs(Method->getFunctionObjectParameterType()) ||
           Types.involvesTorch(Method->getFunctionObjectParameterType()))) ||
         llvm::any_of(Function->parameters(),
                      [&](const ParmVarDecl *Parameter) {
                        return Types.involvesTorch(Parameter->getType()) ||
                               Types.kindOf(Parameter->getType()) ==
                                   TypeKind::Callable ||
                               keepsJobs(Parameter->getType()) ||
                               mayGetBlock(Parameter->getType()) ||
                               isCudaStatus(Parameter->getType());
                      });
}

FunctionId Unit::schedule(const FunctionDecl *Declaration) {
  FunctionId &Id = Functions[Declaration->getCanonicalDecl()];
  if (!Id) {
    const FunctionDecl *Definition = userDefinition(Declaration);
    Function F;
    F.IsDefined = Definition;
    F.IsRelevant = Survey.relevanceOf(Definition) == UnitSurvey::Relevant;
    F.MayMatter = !Definition || mayMatter(Definition);
    Id = P.Functions.add(std::move(F));
    Scheduled.push_back(Definition ? Definition : Declaration);
  }
  return Id;
}

FunctionId Unit::addThunk(Function Thunk) {
  Scheduled.push_back(nullptr);
  return P.Functions.add(std::move(Thunk));
}

FunctionId Unit::moduleMethod(StringRef Name) {
  FunctionId &Known = ModuleMethods[Name];
  if (!Known) {
    Function F;
    F.Link.Symbol = F.Spelling = ("torch::nn::Module::" + Name).str();
    F.IsDefined = F.IsRelevant = false;
    Known = addThunk(std::move(F));
  }
  return Known;
}

bool Unit::assigns(QualType Type) const {
  return Survey.AssignedTypes.contains(
      Type->getCanonicalTypeUnqualified().getTypePtr());
}

FunctionId Unit::functionFor(const FunctionDecl *Callee) {
  if (!Callee || isLibrary(Callee))
    return {};
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  const FunctionDecl *Definition = userDefinition(Callee);
  if (isDefinedElsewhere(Callee) || (Method && Method->isVirtual()) ||
      (Definition && (Survey.relevanceOf(Definition) || mayMatter(Definition))))
    return schedule(Callee);
  return {};
}

bool Unit::awaitsLinker(FunctionId Callee) const {
  const Function &F = P.Functions[Callee];
  return !F.IsDefined || !(F.IsRelevant || F.MayMatter);
}

bool Unit::runsActiveDestructor(QualType Type) const {
  return runsDestructor(Type, [&](const CXXDestructorDecl *Destructor) {
    return !Destructor->hasBody() || relevanceOf(Destructor);
  });
}

Selector Unit::selectorFor(const FieldDecl *Field) {
  Selector &Known = Selectors[Field];
  if (Known)
    return Known;
  const StringRef Name = nameOf(Field);
  if (isStd(Field) && isOneOf(Name, {"first", "second"}))
    return Known = Name == "first" ? MapKey : MapValue;
  if (Name.empty())
    return Known = P.field("#" + std::to_string(Field->getFieldIndex()));
  std::string Qualified = Name.str();
  for (const DeclContext *DC = Field->getParent(); DC; DC = DC->getParent())
    Qualified += (" " + nameOf(dyn_cast<NamedDecl>(DC))).str();
  return Known = P.field(Qualified);
}

GlobalId Unit::globalFor(const VarDecl *Var, FunctionId User) {
  GlobalId &Id = Globals[Var->getCanonicalDecl()];
  if (!Id) {
    Global G;
    G.Link = linkageOf(Var, Var->getDefinition());
    G.Name = nameOf(Var);
    G.IsExternal = !Var->isStaticLocal() && Var->isExternallyVisible();
    G.InHeader = (!Var->isStaticLocal() && isDeclaredInHeader(Var)) ||
                 (G.IsExternal && Survey.LinksWithoutHeaders);
    G.HasLostUsers =
        (Lost && Lost->mayUse(G.Name)) || runsActiveDestructor(Var->getType());
    Id = P.Globals.add(std::move(G));
  }
  P.Globals[Id].Users.push_back(User);
  return Id;
}

void Unit::describe(const CXXRecordDecl *Record, Class &C) {
  C.IsExtensible |= Record->hasFriends();
  for (const Decl *Member : Record->decls()) {
    if (const auto *Field = dyn_cast<FieldDecl>(Member)) {
      if (Field->getAccess() != AS_private && Types.isTracked(Field->getType()))
        C.ExposedFields.push_back(selectorFor(Field));
    } else if (const auto *Method = dyn_cast<CXXMethodDecl>(Member)) {
      if (Method->isInvalidDecl())
        C.DeclaredMethods.push_back(schedule(Method));
      if (Method->isInvalidDecl() || !Method->isUserProvided() ||
          Method->hasBody() || Method->isPureVirtual() || Method->isStatic())
        continue;
      if (isDefinedElsewhere(Method))
        C.DeclaredMethods.push_back(schedule(Method));
      else
        C.IsExtensible = true;
    } else {
      C.IsExtensible |= isa<FunctionTemplateDecl>(Member);
    }
  }
  // A base's own methods are not among those that the driver calls.
  for (const CXXBaseSpecifier &Base : Record->bases())
    if (const CXXRecordDecl *Parent = Base.getType()->getAsCXXRecordDecl();
        Parent && !isLibrary(Parent))
      describe(Parent, C);
}

ClassId Unit::classFor(const CXXRecordDecl *Record) {
  ClassId &Id = Classes[Record];
  if (!Id) {
    Class C;
    C.Link = linkageOf(Record, Record);
    C.InHeader = isDeclaredInHeader(Record);
    C.IsModule = isModuleClass(Record);
    describe(Record, C);
    Id = P.Classes.add(std::move(C));
  }
  return Id;
}

/// A program with several commands hands its arguments to one function of
/// main()'s type, and ends with that function's status.
static bool isSubcommand(const FunctionDecl *Function) {
  if (isa<CXXMethodDecl>(Function) || Function->getNumParams() != 2)
    return false;
  const QualType Argument =
      Function->getParamDecl(1)->getType()->getPointeeType();
  return Function->getReturnType()->isSpecificBuiltinType(BuiltinType::Int) &&
         Function->getParamDecl(0)->getType()->isIntegerType() &&
         !Argument.isNull() && Argument->isPointerType() &&
         Argument->getPointeeType()->isCharType();
}

void Unit::describe(const FunctionDecl *Declaration, Function &F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Declaration);
  F.Link = linkageOf(Declaration, F.IsDefined ? Declaration : nullptr);
  F.Spelling = Declaration->getNameAsString();
  F.Text = Sources.cover(Declaration->getSourceRange());
  F.GuardType = GuardType;
  F.Instantiations = Survey.Instantiations.lookup(Declaration->getLocation());
  F.IsMain = Declaration->isMain() || isSubcommand(Declaration);
  F.IsTest = isTestCase(Declaration);
  F.IsTemplate = isInInstantiation(Declaration);
  F.IsConstructor = isa<CXXConstructorDecl>(Declaration);
  F.IsDestructor = isa<CXXDestructorDecl>(Declaration);
  F.IsLambda = Method && Method->getParent()->isLambda();
  F.IsPrivate = Declaration->getAccess() == AS_private;
  F.InHeader = isDeclaredInHeader(Declaration);
  F.HasHiddenCallers =
      Survey.AddressTaken.contains(Declaration->getCanonicalDecl()) ||
      (Declaration->isExternC() && !F.IsMain);
  if (!Method || !F.IsDefined)
    return;

  SmallVector<const CXXMethodDecl *> Bases(Method->overridden_methods());
  while (!Bases.empty()) {
    const CXXMethodDecl *Base = Bases.pop_back_val();
    append_range(Bases, Base->overridden_methods());
    F.InHeader |= isDeclaredInHeader(Base);
    F.HasHiddenCallers |= isLibrary(Base);
    if (!isLibrary(Base))
      F.Overrides.push_back(schedule(Base));
    else if (isModuleClass(Base->getParent()) &&
             moduleMethodRunBy(Base) == nameOf(Base) && !nameOf(Base).empty())
      F.Overrides.push_back(moduleMethod(nameOf(Base)));
  }
  if (Method->isInstance() && !F.IsLambda)
    F.Owner = classFor(Method->getParent());
}

void Unit::scheduleLostCallees() {
  for (const FunctionDecl *Callee : Lost->Functions) {
    const StringRef Name =
        nameOf(isa<CXXConstructorDecl>(Callee)
                   ? cast<NamedDecl>(Callee->getDeclContext())
                   : Callee);
    if (!Lost->mayCall(Name) || Callee->isMain())
      continue;
    if (const FunctionId Id = functionFor(Callee))
      P.Functions[Id].HasLostCallers = true;
    if (!isa<CXXConstructorDecl>(Callee) && mayMatter(Callee))
      Trainers.insert(Name);
  }
}

void Unit::lower() {
  if (Lost)
    scheduleLostCallees();
  for (const auto &[Definition, Info] : Survey.Definitions) {
    const auto *Method = dyn_cast<CXXMethodDecl>(Definition);
    const bool IsExported =
        (Definition->isExternallyVisible() && !Definition->isInlined() &&
         (!isInInstantiation(Definition) ||
          Definition->getTemplateSpecializationKind() ==
              TSK_ExplicitInstantiationDefinition)) ||
        (Method && Method->isVirtual());
    // The linker takes a method that no unit has lowered to be missing.
    if (Info.Level ||
        (IsExported &&
         (mayMatter(Definition) ||
          (Method &&
           Types.isTracked(Method->getFunctionObjectParameterType())))))
      schedule(Definition);
    if (isInInstantiation(Definition) && isDeclaredInHeader(Definition))
      P.Instances.push_back({symbolOf(Definition),
                             {},
                             Sources.locate(Definition->getLocation())});
  }
  for (const FunctionDecl *Function : Survey.AddressTaken)
    if (isDefinedElsewhere(Function))
      schedule(Function);
  for (const auto &[Bound, IsGuarded] : Survey.Bindings)
    if (const FunctionId Id = functionFor(Bound))
      (IsGuarded ? P.Functions[Id].HasLostCallers
                 : P.Functions[Id].IsBoundToPython) = true;

  // Lowering a function schedules its callees.
  for (unsigned Index = 0; Index != Scheduled.size(); ++Index) {
    if (!Scheduled[Index])
      continue;
    const FunctionId Id(Index);
    Function F = P.Functions[Id];
    describe(Scheduled[Index], F);
    if (F.IsDefined)
      lowerFunction(*this, Scheduled[Index], Id, F);
    P.Functions[Id] = std::move(F);
  }
}

void lowerTranslationUnit(ASTContext &AST, SourceMap &Sources, Program &P,
                          const Vocabulary &Words, const LostCode *Lost) {
  Unit(AST, Sources, P, Words, Lost).lower();
}

} // namespace tensorlife
