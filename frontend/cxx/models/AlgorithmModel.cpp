//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The standard algorithms, on iterators and on ranges, and the simple views.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"

using namespace clang;

namespace tensorlife {
namespace {

/// An algorithm that reads, reorders or drops the entries of one range, and
/// keeps none of them.
struct Scan {
  StringRef Name;
  unsigned EntriesPerCall; ///< What its predicate takes. 0 if it needs none.
  unsigned Others = 0;     ///< Its arguments between the range and that.
  bool Seeks = false;      ///< The one other argument is compared with entries.
};

/// A call in one form, however it names its range.
class Algorithm {
public:
  Algorithm(Emitter &Out, const CallSite &C)
      : Out(Out), C(C), Name(C.Name),
        IsMethod(C.Object && Out.kindOf(C.ObjectType) == TypeKind::Sequence) {}

  Modelled lower();

private:
  bool findRange();
  Place callableIn(const Expr *E) const {
    return Out.kindOf(E) == TypeKind::Callable ? Out.place(E) : Place();
  }
  Modelled scan(const Scan &Row);
  Modelled fold();
  Modelled foldToNumber();
  Modelled write();
  Modelled fill();

  Emitter &Out;
  const CallSite &C;
  StringRef Name;
  const bool IsMethod; ///< A list sorts and filters itself.
  Place Container;     ///< None for a pair of iterators.
  Place Entry;         ///< None for a range of plain data.
  Exprs Rest;          ///< The arguments after the range.
};

} // namespace

static constexpr Scan Scans[] = {{"adjacent_find", 2},
                                 {"all_of", 1},
                                 {"any_of", 1},
                                 {"binary_search", 2, 1, true},
                                 {"count", 1, 1, true},
                                 {"count_if", 1},
                                 {"distance", 0},
                                 {"erase_if", 1},
                                 {"find", 1, 1, true},
                                 {"find_if", 1},
                                 {"find_if_not", 1},
                                 {"is_partitioned", 1},
                                 {"is_sorted", 2},
                                 {"lower_bound", 2, 1, true},
                                 {"make_heap", 2},
                                 {"max", 2},
                                 {"max_element", 2},
                                 {"min", 2},
                                 {"min_element", 2},
                                 {"minmax_element", 2},
                                 {"none_of", 1},
                                 {"nth_element", 2, 1},
                                 {"partial_sort", 2, 1},
                                 {"partition", 1},
                                 {"partition_point", 1},
                                 {"pop_heap", 2},
                                 {"push_heap", 2},
                                 {"remove", 1, 1, true},
                                 {"remove_if", 1},
                                 {"reverse", 0},
                                 {"rotate", 0, 1},
                                 {"shuffle", 0, 1},
                                 {"sort", 2},
                                 {"sort_heap", 2},
                                 {"stable_partition", 1},
                                 {"stable_sort", 2},
                                 {"unique", 2},
                                 {"upper_bound", 2, 1, true}};

/// The name of the function object of std::ranges that \p C calls, if any.
static StringRef rangesObjectOf(const CallSite &C) {
  const ValueDecl *Object =
      C.Operator == OO_Call && C.Receiver ? namedValue(C.Receiver) : nullptr;
  return Object && isStd(Object) && isInNamespace(Object, "ranges")
             ? nameOf(Object)
             : StringRef();
}

/// The container that \p E is or refers to, if any.
static Place containerIn(Emitter &Out, const Expr *E) {
  const TypeKind Kind = Out.kindOf(E);
  if (!isContainer(Kind))
    return {};
  return isContainerHandle(Kind) ? Out.pointee(E) : Out.place(E);
}

bool Algorithm::findRange() {
  if (IsMethod) {
    Container = C.Object;
    Entry = Container / Element;
    Rest = C.Args;
    return true;
  }
  const Expr *First = C.Args[0];
  const bool IsPair =
      C.Args.size() > 1 &&
      Out.U.AST.hasSameUnqualifiedType(First->getType(), C.Args[1]->getType());
  if (C.Receiver ? !IsPair : Name == "erase_if") {
    Container = containerIn(Out, First);
    Entry = Container ? Container / Element : Place();
    Rest = Exprs(C.Args).drop_front();
    return Entry || !Out.isTracked(First);
  }
  if (!IsPair && !(C.Args.size() > 1 && Name.ends_with("_n")))
    return false;
  Name.consume_back("_n");
  if (Out.kindOf(First) == TypeKind::Pointer)
    Entry = Out.pointee(First);
  Rest = Exprs(C.Args).drop_front(2);
  if (Out.kindOf(First) != TypeKind::Address)
    return Entry || !Out.isTracked(First);
  // A pointer to plain data may lead into a tensor.
  Out.read(UseKind::Data, Out.place(First));
  return true;
}

/// Whether \p E is a lambda that gives a number, whatever it is called with.
static bool returnsNumber(const Expr *E) {
  const CXXRecordDecl *Class = classOf(E->getType());
  if (!Class || !Class->isLambda())
    return false;
  auto GivesNumber = [](const FunctionDecl *Body) {
    return Body->getReturnType()->isArithmeticType();
  };
  const FunctionTemplateDecl *Generic = Class->getDependentLambdaCallOperator();
  return Generic ? all_of(Generic->specializations(), GivesNumber)
                 : GivesNumber(Class->getLambdaCallOperator());
}

/// Whether \p E picks plain data from an entry, as `&Result::score` does.
static bool isPlainProjection(Emitter &Out, const Expr *E) {
  if (E->getType()->isMemberDataPointerType())
    return !Out.U.Types.isTracked(E->getType()->getPointeeType());
  return returnsNumber(E);
}

Modelled Algorithm::scan(const Scan &Row) {
  if (Rest.size() < Row.Others ||
      (Row.Seeks && (IsMethod || !Entry || Out.isTracked(Rest[0]))))
    return std::nullopt;
  const Exprs Code = Rest.drop_front(Row.Others);
  const bool Projects = Code.size() == 2 && !Out.isTracked(Code[0]) &&
                        isPlainProjection(Out, Code[1]);
  const bool ComparesPlainly =
      Code.empty() && Entry && !IsMethod && !hasOperators(Out, C.Args);
  const Place Predicate = Code.empty() ? Place() : callableIn(Code.back());
  if (Row.EntriesPerCall != 0 && !Projects && !ComparesPlainly &&
      (Code.size() != 1 || !Predicate))
    return std::nullopt;
  const bool Finds = Out.isTracked(C.E) && !Out.Shape.isDiscarded(C.E);
  const bool CopiesEntry = isOneOf(Name, {"max", "min"});
  const bool FindsTwo = Out.kindOf(C.E) == TypeKind::Tuple && !C.Receiver;
  if (CopiesEntry
          ? !Container
          : Finds &&
                (!Entry || !(FindsTwo || Out.kindOf(C.E) == TypeKind::Pointer)))
    return std::nullopt;

  if (Projects)
    noteOperators(Out, Code[0]);
  Out.read(UseKind::Entries, Entry);
  if (Predicate)
    Out.loop(Scope::Loop, [&] {
      callWith(Out, {}, Predicate,
               SmallVector<Place, 2>(Projects ? 1 : Row.EntriesPerCall, Entry));
    });
  if (Name == "erase_if" ||
      (IsMethod && isOneOf(Name, {"remove_if", "unique"})))
    Out.read(UseKind::Remove, Container);
  if (!Finds)
    return Operand();
  if (!CopiesEntry && !FindsTwo)
    return Container ? Out.addressOf(Entry) : Out.operand(C.Args[0]);
  const Place Result = Out.temporary();
  if (CopiesEntry)
    Out.store(Result, Entry);
  else
    for (const Selector Member : {MapKey, MapValue})
      Out.emit(Opcode::Bind, Result / Member, Entry);
  return Operand(Result);
}

Modelled Algorithm::fold() {
  const Place Callable = Rest.size() == 2 ? callableIn(Rest[1]) : Place();
  const bool Adds =
      Rest.size() == 1 ||
      (Rest.size() == 2 && className(Rest[1]->getType()) == "plus" &&
       isStd(classOf(Rest[1]->getType())));
  if (!Callable && !(Entry && Adds))
    return std::nullopt;
  noteOperators(Out, C.Args);
  Out.read(UseKind::Entries, Container);
  const Place Total = Out.temporary();
  Out.store(Total, Rest[0]);
  Out.loop(Scope::Loop, [&] {
    if (Callable)
      Out.store(Total, callWith(Out, {}, Callable, {Total, Entry}));
    else
      Out.compute(Total,
                  {Origin::Operator, Aliasing::Copy, ResultShape::Pointwise},
                  {Total, Entry});
  });
  return Operand(Total);
}

/// A transform_reduce() whose callable makes a number of each entry.
Modelled Algorithm::foldToNumber() {
  const Place Callable = Rest.size() == 3 ? callableIn(Rest[2]) : Place();
  if (!Callable || Out.isTracked(Rest[0]) || Out.isTracked(Rest[1]) ||
      !isPlainProjection(Out, Rest[2]))
    return std::nullopt;
  Out.loop(Scope::Loop, [&] { callWith(Out, {}, Callable, Entry); });
  return Operand();
}

/// The container that \p Output appends to, if it is a back_inserter().
static Place appendedTo(Emitter &Out, const Expr *Output) {
  const auto *Call = dyn_cast<CallExpr>(ignoreTemporaries(Output));
  return Call && nameOf(Call->getDirectCallee()) == "back_inserter"
             ? Out.place(Call->getArg(0))
             : Place();
}

/// The algorithms that store an entry, or what a callable makes of it.
Modelled Algorithm::write() {
  const Place Callable = Rest.empty() ? Place() : callableIn(Rest.back());
  const bool Generates = Name == "generate" && Rest.size() == 1 && Callable;
  const bool Zips = Name == "transform" && Rest.size() == 3 && !C.Receiver &&
                    Callable && Out.kindOf(Rest[0]) == TypeKind::Pointer;
  const bool Maps = Name == "transform" && Rest.size() == 2 && Callable;
  const bool Filters = Name == "copy_if" && Rest.size() == 2 && Callable;
  const bool Copies =
      Entry &&
      (Name == "sample" ? Rest.size() == 3
                        : isOneOf(Name, {"copy", "move", "reverse_copy"}) &&
                              Rest.size() == 1);
  if (!Generates && !Zips && !Maps && !Filters && !Copies)
    return std::nullopt;
  const Expr *Output = Generates ? C.Args[0] : Rest[Zips ? 1 : 0];
  const bool IsPlain =
      !Out.isTracked(Output) || Out.kindOf(Output) == TypeKind::Address;
  if ((C.Receiver && !Out.Shape.isDiscarded(C.E)) ||
      (IsPlain && holdsReferrers(Output->getType())) ||
      (!Generates && !IsPlain && Out.kindOf(Output) != TypeKind::Pointer))
    return std::nullopt;
  if (IsPlain && Out.isTracked(Output))
    Out.read(UseKind::Data, Out.place(Output));

  noteOperators(Out, C.Args);
  const Place Growing = appendedTo(Out, Output);
  const Place Target = Growing     ? Growing / Element
                       : Generates ? Entry
                                   : Out.pointee(Output);
  SmallVector<Place, 2> Inputs{Entry};
  if (Zips)
    Inputs.push_back(Out.pointee(Rest[0]));
  if (Container)
    Out.use(UseKind::Entries, Container);
  Out.loop(Scope::Loop, [&] {
    const Place Made = Callable ? callWith(Out, {}, Callable, Inputs) : Entry;
    const Place Result = Filters ? Entry : Made;
    if (IsPlain)
      return;
    if (Instruction *Copy = Out.store(Target, Result))
      Copy->Appends = bool(Growing);
  });
  return C.Receiver ? Operand() : Out.operand(Output);
}

Modelled Algorithm::fill() {
  if (IsMethod || !Entry || Rest.size() != 1 || !Out.operand(Rest[0]).Empty ||
      (Out.isTracked(C.E) && !Out.Shape.isDiscarded(C.E)))
    return std::nullopt;
  Out.use(UseKind::Entries, Entry);
  Out.store(Entry, Rest[0]);
  return Operand();
}

Modelled Algorithm::lower() {
  if (C.Receiver && !IsMethod)
    Name = rangesObjectOf(C);
  if (Name.empty() || (C.Args.empty() && !IsMethod) || !findRange())
    return std::nullopt;
  if (const Scan *Row =
          llvm::find_if(Scans, [&](const Scan &S) { return S.Name == Name; });
      Row != std::end(Scans))
    return scan(*Row);
  if (isOneOf(Name, {"accumulate", "reduce", "fold_left"}))
    return fold();
  if (Name == "transform_reduce")
    return foldToNumber();
  if (Name == "fill")
    return fill();
  if (Name != "for_each")
    return write();

  const Place Callable = Rest.size() == 1 ? callableIn(Rest[0]) : Place();
  const bool ReturnsIt = Out.kindOf(C.E) == TypeKind::Callable;
  if (!Callable || (!ReturnsIt && !Out.Shape.isDiscarded(C.E)))
    return std::nullopt;
  Out.read(UseKind::Entries, Container);
  Out.loop(Scope::Loop, [&] { callWith(Out, {}, Callable, Entry); });
  return Operand(ReturnsIt ? Callable : Place());
}

/// What an adaptor such as `views::filter(...)` applies to each entry, if that
/// gives a number, a truth value or a plain member.
static const Expr *projectionIn(Emitter &Out, const Expr *Adaptor) {
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(ignoreTemporaries(Adaptor));
  const ValueDecl *Object = Call ? namedValue(Call->getArg(0)) : nullptr;
  return Object && isStd(Object) &&
                 isOneOf(nameOf(Object), {"filter", "transform"}) &&
                 Call->getNumArgs() == 2 &&
                 isPlainProjection(Out, Call->getArg(1))
             ? Call->getArg(1)
             : nullptr;
}

/// For a view that may read the entries at any later time.
static void pinEntries(Emitter &Out, const Place &Container) {
  Out.use(UseKind::Pin, Container / Element);
  Out.use(UseKind::Entries, Container);
}

static Modelled view(Emitter &Out, const CallSite &C) {
  if (C.Args.empty() || (C.Operator != OO_Pipe && rangesObjectOf(C).empty()))
    return std::nullopt;
  const Place Container = containerIn(Out, C.Args[0]);
  // A view of a map's keys or values is like an iterator over the values.
  if (Container && className(C.E->getType()) == "elements_view" &&
      Out.kindOf(C.E) == TypeKind::Pointer) {
    pinEntries(Out, Container);
    return Operand(Out.addressOf(Container / Element / MapValue));
  }
  const bool GivesEntries = Out.kindOf(C.E) == TypeKind::Span;
  const bool RunsCode =
      !GivesEntries || className(C.E->getType()) == "filter_view";
  const Expr *Projection = RunsCode && C.Operator == OO_Pipe
                               ? projectionIn(Out, C.Args.back())
                               : nullptr;
  if (!Container || (RunsCode && !Projection))
    return std::nullopt;
  if (RunsCode) {
    pinEntries(Out, Container);
    if (Out.kindOf(Projection) == TypeKind::Callable)
      Out.loop(Scope::Loop, [&] {
        callWith(Out, {}, Out.place(Projection), Container / Element);
      });
  }
  // A view of some of the entries stands for all of them.
  return GivesEntries ? Out.addressOf(Container) : Out.unknownResult(C.E);
}

Modelled modelAlgorithmCall(Emitter &Out, const CallSite &C) {
  if (!isStd(C.Callee))
    return std::nullopt;
  if (const Modelled View = view(Out, C))
    return View;
  return Algorithm(Out, C).lower();
}

} // namespace tensorlife
