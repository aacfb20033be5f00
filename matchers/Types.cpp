//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Classifies the types of libtorch, of the standard library and of the user.
///
//===----------------------------------------------------------------------===//

#include "matchers/Types.h"
#include "matchers/Library.h"
#include "matchers/Lookup.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace tensorlife {

bool isMap(TypeKind Kind) {
  return Kind == TypeKind::Map || Kind == TypeKind::SharedMap;
}

bool isContainerHandle(TypeKind Kind) {
  return Kind == TypeKind::SharedSequence || Kind == TypeKind::SharedMap ||
         Kind == TypeKind::Span;
}

bool isContainer(TypeKind Kind) {
  return Kind == TypeKind::Sequence || isMap(Kind) || isContainerHandle(Kind);
}

const CXXRecordDecl *classOf(QualType T) {
  const CXXRecordDecl *Class =
      T.isNull() ? nullptr : T.getNonReferenceType()->getAsCXXRecordDecl();
  return Class && Class->hasDefinition() ? Class->getDefinition() : Class;
}

static bool anyBase(const CXXRecordDecl *Class,
                    llvm::function_ref<bool(const CXXRecordDecl *)> Matches) {
  return Class->hasDefinition() &&
         llvm::any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
           const CXXRecordDecl *BaseClass = classOf(Base.getType());
           return BaseClass &&
                  (Matches(BaseClass) || anyBase(BaseClass, Matches));
         });
}

/// The class template that a class such as a TORCH_MODULE holder stands for.
static const CXXRecordDecl *wrappedLibraryClass(const CXXRecordDecl *Class) {
  const CXXRecordDecl *Wrapped = Class;
  anyBase(Class, [&](const CXXRecordDecl *Base) {
    if (!isLibrary(Base) || !(nameOf(Base) == "ModuleHolder" ||
                              (nameOf(Base) == "vector" && !isLibrary(Class))))
      return false;
    Wrapped = Base;
    return true;
  });
  return Wrapped;
}

static SmallVector<QualType, 4> typeArguments(const CXXRecordDecl *Class) {
  SmallVector<QualType, 4> Types;
  const auto *Specialization =
      dyn_cast<ClassTemplateSpecializationDecl>(wrappedLibraryClass(Class));
  if (!Specialization)
    return Types;
  for (const TemplateArgument &Arg :
       Specialization->getTemplateArgs().asArray())
    for (const TemplateArgument &Part : Arg.getKind() == TemplateArgument::Pack
                                            ? Arg.pack_elements()
                                            : ArrayRef(Arg))
      if (Part.getKind() == TemplateArgument::Type)
        Types.push_back(Part.getAsType());
  return Types;
}

SmallVector<QualType, 4> typeArguments(QualType T) {
  const CXXRecordDecl *Class = classOf(T);
  return Class ? typeArguments(Class) : SmallVector<QualType, 4>();
}

StringRef className(QualType T) { return nameOf(classOf(T)); }

static TypeKind kindOfTemplate(StringRef Name) {
  if (isOneOf(Name, {"vector", "deque", "list", "forward_list", "array",
                     "queue", "stack", "priority_queue", "initializer_list",
                     "SmallVector", "SmallVectorImpl"}))
    return TypeKind::Sequence;
  if (isOneOf(Name, {"map", "multimap", "unordered_map", "unordered_multimap",
                     "OrderedDict", "flat_hash_map"}))
    return TypeKind::Map;
  if (isOneOf(Name, {"ArrayRef", "IListRef", "span", "HeaderOnlyArrayRef"}))
    return TypeKind::Span;
  if (isOneOf(Name,
              {"unique_ptr", "shared_ptr", "intrusive_ptr", "ModuleHolder"}))
    return TypeKind::Owner;
  if (Name.contains_insensitive("iterator") ||
      isOneOf(Name, {"reference_wrapper", "ListElementReference", "weak_ptr"}))
    return TypeKind::Pointer;
  return llvm::StringSwitch<TypeKind>(Name)
      .Case("List", TypeKind::SharedSequence)
      .Case("Dict", TypeKind::SharedMap)
      .Case("optional", TypeKind::Optional)
      .Case("tuple", TypeKind::Tuple)
      .Case("pair", TypeKind::Tuple)
      .Default(TypeKind::Opaque);
}

QualType heldType(QualType T) {
  if (const ArrayType *Array = T.getNonReferenceType()->getAsArrayTypeUnsafe())
    return Array->getElementType();
  SmallVector<QualType, 4> Arguments = typeArguments(T);
  // A variant's first class of libtorch's is what it may hold for us.
  if (className(T) == "variant")
    erase_if(Arguments, [](QualType Each) {
      return !classOf(Each) || !isTorch(classOf(Each));
    });
  const size_t Index = isMap(kindOfTemplate(className(T))) ? 1 : 0;
  return Index < Arguments.size() ? Arguments[Index] : QualType();
}

bool takesExactly(const ParmVarDecl *Parameter, QualType T) {
  return Parameter->getASTContext().hasSameUnqualifiedType(
      Parameter->getType().getNonReferenceType(), T.getNonReferenceType());
}

bool isModuleClass(const CXXRecordDecl *Class) {
  auto IsModule = [](const CXXRecordDecl *C) {
    return isTorch(C) && isOneOf(nameOf(C), {"Module", "AnyModule"});
  };
  return Class && (IsModule(Class) || anyBase(Class, IsModule));
}

bool isCompiledModel(const CXXRecordDecl *Class) {
  return (nameOf(Class) == "AOTIModelPackageLoader" ||
          nameOf(Class).starts_with("AOTIModelContainerRunner")) &&
         isTorch(Class);
}

bool isCudaStatus(QualType T) {
  const auto *Enum =
      T.isNull() ? nullptr : T.getNonReferenceType()->getAs<EnumType>();
  return Enum &&
         isOneOf(nameOf(Enum->getDecl()), {"cudaError", "cudaError_enum"});
}

bool isThread(QualType T) {
  return isOneOf(className(T), {"thread", "jthread"}) && isStd(classOf(T));
}

bool startsThread(const CallExpr *Call) {
  const FunctionDecl *Callee = Call->getDirectCallee();
  if (!Callee || !isStd(Callee))
    return false;
  const StringRef Name = nameOf(Callee);
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee))
    return Name.starts_with("emplace") &&
           isThread(heldType(Method->getFunctionObjectParameterType()));
  return Name == "async" || (isOneOf(Name, {"make_unique", "make_shared"}) &&
                             isThread(heldType(Call->getType())));
}

bool isSharedBetweenThreads(const CXXRecordDecl *Class) {
  return llvm::any_of(Class->fields(), [](const FieldDecl *Field) {
    const StringRef Name = className(Field->getType());
    return Name.ends_with("mutex") ||
           isOneOf(Name, {"thread", "jthread", "condition_variable", "future"});
  });
}

/// The type in which \p Allocator hands out its block.
static QualType blockTypeOf(const FunctionDecl *Allocator) {
  const ASTContext &AST = Allocator->getASTContext();
  const QualType Result = Allocator->getReturnType();
  // No status is as wide as an address.
  const bool IsWide = Result->isIntegerType() &&
                      AST.getTypeSize(Result) == AST.getTypeSize(AST.VoidPtrTy);
  QualType Output;
  for (const ParmVarDecl *Parameter : Allocator->parameters()) {
    const QualType Target = Parameter->getType()->getPointeeType();
    if (Target.isNull() || Target.isConstQualified())
      continue;
    if (Target->isPointerType())
      return Target;
    if (Output.isNull() && Target->isIntegerType())
      Output = Target;
  }
  return Output.isNull() || IsWide || Result->isPointerType() ? Result : Output;
}

/// Sizes and indices have these names too, and must not count as addresses.
static bool isCommonNumber(const TypedefNameDecl *Name) {
  return isOneOf(nameOf(Name), {"size_t", "ssize_t", "ptrdiff_t", "int64_t",
                                "int32_t", "uint32_t"});
}

TypeClassifier::TypeClassifier(const ASTContext &AST, const Vocabulary &Words)
    : Words(Words) {
  SmallVector<StringRef> Allocators{"cuMemAlloc_v2"};
  append_range(Allocators, Words.AllocationFunctions);
  for (const StringRef Name : Allocators)
    for (const NamedDecl *Found : lookUp(AST, Name))
      if (const auto *Allocator = dyn_cast<FunctionDecl>(Found))
        if (const auto *Alias = blockTypeOf(Allocator)->getAs<TypedefType>();
            Alias && Alias->isIntegerType() &&
            !isCommonNumber(Alias->getDecl()))
          HandleNames.push_back(Alias->getDecl()->getCanonicalDecl());
}

bool TypeClassifier::isHandle(QualType T) const {
  if (HandleNames.empty() || T.isNull())
    return false;
  for (const auto *Alias = T.getNonReferenceType()->getAs<TypedefType>(); Alias;
       Alias = Alias->desugar()->getAs<TypedefType>())
    if (is_contained(HandleNames, Alias->getDecl()->getCanonicalDecl()))
      return true;
  return false;
}

TypeClassifier::Info TypeClassifier::combine(TypeKind Kind,
                                             ArrayRef<QualType> Parts) {
  Info Whole;
  for (const QualType Part : Parts) {
    const Info PartInfo = classify(Part);
    if (PartInfo.Kind != TypeKind::Untracked)
      Whole.Kind = Kind;
    Whole.Torch |= PartInfo.Torch;
    Whole.Guard |= PartInfo.Guard && !Part->isReferenceType();
  }
  return Whole;
}

/// A smart pointer to numbers holds device memory if its deleter frees that.
static bool isBuffer(const CXXRecordDecl *Class) {
  if (nameOf(Class) == "device_vector")
    return isInNamespace(Class, "thrust");
  if (!isStd(Class) || !isOneOf(nameOf(Class), {"unique_ptr", "shared_ptr"}))
    return false;
  const SmallVector<QualType, 4> Arguments = typeArguments(Class);
  const Type *Held = Arguments[0]->getBaseElementTypeUnsafe();
  return (Held->isArithmeticType() || Held->isVoidType() ||
          className(QualType(Held, 0)) == "__half") &&
         className(Arguments.back()) != "default_delete";
}

TypeClassifier::Info TypeClassifier::classify(QualType T) {
  if (T.isNull())
    return {};
  T = T.getNonReferenceType();
  if (isHandle(T))
    return {TypeKind::Address};
  if (T->isFunctionType() || T->isFunctionPointerType())
    return {TypeKind::Callable};
  if (T->isPointerType()) {
    const QualType Pointee = T->getPointeeType();
    if (Pointee->isCharType() && Pointee.isConstQualified())
      return {};
    const Info Target = classify(Pointee);
    if (Target.Kind == TypeKind::Untracked)
      return {TypeKind::Address};
    return {TypeKind::Pointer, Target.Torch};
  }
  if (T->isArrayType())
    return combine(TypeKind::Sequence, heldType(T));
  if (const auto *Enum = T->getAs<EnumType>()) {
    const EnumDecl *Declaration = Enum->getDecl();
    if (nameOf(Declaration) == "DeviceType" && isTorch(Declaration))
      return {TypeKind::Settings, true};
    return {};
  }
  const CXXRecordDecl *Class = classOf(T);
  if (!Class)
    return {};
  // A class that refers to itself is tracked on that account, so that no
  // answer depends on where the cycle was entered.
  auto [Known, IsNew] = Classes.try_emplace(Class, Info{TypeKind::Record});
  if (!IsNew)
    return Known->second;
  if (isListed(Class, Words.GuardTypes))
    return Classes[Class] = {TypeKind::Guard, true, true};
  if (isListed(Class, Words.DeviceOwningTypes) || isBuffer(Class))
    return Classes[Class] = {TypeKind::Buffer, true};
  const CXXRecordDecl *Wrapped = wrappedLibraryClass(Class);
  const Info Result = isLibrary(Wrapped) ? classifyLibraryClass(Wrapped)
                                         : classifyUserClass(Class);
  return Classes[Class] = Result;
}

static TypeKind kindOfTorchClass(const CXXRecordDecl *Class) {
  const StringRef Name = nameOf(Class);
  if (isOneOf(Name, {"Tensor", "TensorBase"}))
    return TypeKind::Tensor;
  if (isOneOf(Name, {"IValue", "Tuple", "TupleElements", "TensorIndex",
                     "PackedSequence"}))
    return TypeKind::Boxed;
  if (isOneOf(Name, {"Device", "TensorOptions"}))
    return TypeKind::Settings;
  if (isOneOf(Name, {"NoGradGuard", "AutoGradMode", "InferenceMode",
                     "AOTINoGradGuard", "AutoDispatchBelowADInplaceOrView",
                     "AutoDispatchBelowAutograd", "AutoNonVariableTypeMode"}))
    return TypeKind::Guard;
  if (isModuleClass(Class) || isCompiledModel(Class) ||
      (Name == "Method" && isInNamespace(Class, "jit")))
    return TypeKind::Module;
  if (isOneOf(Name, {"Example", "DictEntryRef"}))
    return TypeKind::Record;
  if (isOneOf(Name, {"Item", "TensorAccessor", "GenericPackedTensorAccessor"}))
    return Name == "Item" ? TypeKind::Record : TypeKind::Address;
  return TypeKind::Untracked;
}

/// The view of keys or values that \p Class is, or is the iterator of.
static const ClassTemplateSpecializationDecl *
elementsViewOf(const CXXRecordDecl *Class) {
  if (nameOf(Class).contains_insensitive("iterator"))
    Class = dyn_cast<CXXRecordDecl>(Class->getDeclContext());
  return nameOf(Class) == "elements_view"
             ? dyn_cast<ClassTemplateSpecializationDecl>(Class)
             : nullptr;
}

TypeClassifier::Info
TypeClassifier::classifyLibraryClass(const CXXRecordDecl *Class) {
  const StringRef Name = nameOf(Class);
  SmallVector<QualType, 4> Arguments = typeArguments(Class);
  if (isTorch(Class))
    if (TypeKind Kind = kindOfTorchClass(Class); Kind != TypeKind::Untracked)
      return {Kind, true, Kind == TypeKind::Guard};
  if (isInNamespace(Class, "thrust") &&
      isOneOf(Name,
              {"device_ptr", "device_reference", "normal_iterator", "pointer"}))
    return {TypeKind::Address};
  if (!isTorch(Class) && !isStd(Class) && Name != "flat_hash_map")
    return combine(TypeKind::Opaque, Arguments);
  if (isOneOf(Name, {"future", "shared_future"}))
    return combine(TypeKind::Optional, Arguments);
  if (isOneOf(Name, {"function", "move_only_function", "packaged_task", "_Bind",
                     "__bind", "_Bind_front", "_Bind_front0"}))
    return {TypeKind::Callable};
  // These views give some of a range's entries.
  if (isOneOf(Name, {"ref_view", "take_view", "drop_view", "reverse_view",
                     "filter_view"}) &&
      isContainer(kindOf(Arguments[0])))
    return combine(TypeKind::Span, Arguments);

  if (const ClassTemplateSpecializationDecl *View = elementsViewOf(Class)) {
    const SmallVector<QualType, 4> Viewed = typeArguments(View);
    const QualType Map = heldType(Viewed[0]);
    const bool IsOfMap = className(Viewed[0]) == "ref_view" &&
                         kindOf(Map) == TypeKind::Map &&
                         kindOf(typeArguments(Map)[0]) == TypeKind::Untracked;
    return combine(IsOfMap ? TypeKind::Pointer : TypeKind::Opaque, Viewed);
  }

  // A tensor among plain alternatives is one that may be absent.
  if (Name == "variant" &&
      count_if(Arguments, [&](QualType T) { return isTracked(T); }) == 1 &&
      count_if(Arguments,
               [&](QualType T) { return classOf(T) && isTorch(classOf(T)); }) ==
          1 &&
      any_of(Arguments,
             [&](QualType T) { return kindOf(T) == TypeKind::Tensor; }))
    return combine(TypeKind::Optional, Arguments);

  const TypeKind Kind = kindOfTemplate(Name);
  // Allocators, comparators and deleters say nothing of the contents.
  if (Kind != TypeKind::Tuple && Kind != TypeKind::Opaque &&
      Kind != TypeKind::Pointer)
    Arguments.truncate(std::min<size_t>(Arguments.size(), isMap(Kind) ? 2 : 1));
  // The iterator of a plain vector wraps a pointer to plain data.
  if (Kind == TypeKind::Pointer)
    for (QualType &Argument : Arguments)
      if (Argument->isPointerType())
        Argument = Argument->getPointeeType();
  Info Result = combine(Kind, Arguments);
  if (Kind == TypeKind::Owner && !Arguments.empty() &&
      kindOf(Arguments[0]) == TypeKind::Boxed)
    Result.Kind = TypeKind::Boxed;
  if (Kind == TypeKind::Optional && kindOf(Arguments[0]) == TypeKind::Settings)
    Result.Kind = TypeKind::Settings;
  return Result;
}

TypeClassifier::Info
TypeClassifier::classifyUserClass(const CXXRecordDecl *Class) {
  if (!Class->hasDefinition())
    return {};
  SmallVector<QualType, 8> Parts;
  for (const CXXBaseSpecifier &Base : Class->bases())
    Parts.push_back(Base.getType());
  for (const FieldDecl *Field : Class->fields())
    Parts.push_back(Field->getType());
  Info Result = combine(TypeKind::Record, Parts);
  if (Class->isLambda())
    Result.Kind = TypeKind::Callable;
  // The class behind an interface may hold anything.
  else if (Class->isPolymorphic())
    Result.Kind = TypeKind::Record;
  return Result;
}

} // namespace tensorlife
