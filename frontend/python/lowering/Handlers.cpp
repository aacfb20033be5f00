//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The try and with statements.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

/// Lowers \p Body so that an exception in it leads to \p Handler.
void Lowering::protect(Junction &Handler, function_ref<void()> Body) {
  const ScopeId Outer = In;
  In = F.Scopes.add({Scope::Try, In, At});
  const BlockId Before = std::exchange(Current, Handler.Block);
  emit(Opcode::Catch);
  Current = Before;
  offer(Handler);
  fallThrough();
  Handlers.push_back(&Handler);
  Body();
  Handlers.pop_back();
  join(Handler.Known, Now);
  for (Binding &Bound : *Handler.Known)
    Bound.Depth = std::min<unsigned>(Bound.Depth, Loops.size());
  In = Outer;
}

static bool catchesOutOfMemory(Lowering &Out, const Node &Clause,
                               const Node &Caught) {
  bool Names = false;
  for (const Node &Part :
       Caught.is(Syntax::Tuple)
           ? Caught.children()
           : make_range(Node::Iterator(&Caught), ++Node::Iterator(&Caught)))
    Names |= any_of(Out.evaluate(Part).T, [&](Atom A) {
      return A.K == Kind::Library && isOutOfMemoryError(Out.W.word(A));
    });
  // Before there was a class for it, the message was the only sign.
  return Names || any_of(Clause.subtree(), [&](const Node &N) {
           return N.is(Syntax::Comparison) &&
                  Out.text(N).contains_insensitive("out of memory");
         });
}

/// The `last` of `last = error`, or the `errors` of `errors.append(error)`.
static const Node *holderOf(Lowering &Out, const Node &Statement,
                            StringRef Exception) {
  if (const Node *Store = Statement.child(Syntax::Assignment))
    return Out.text((*Store)[Role::Right]) == Exception ? Store->first()
                                                        : nullptr;
  const Node *Call = Statement.child(Syntax::Call);
  return Call && Out.text(*Call).ends_with((".append(" + Exception + ")").str())
             ? &(*Call)[Role::Function][Role::Object]
             : nullptr;
}

/// Where a handler's \p Body stores its exception for the rest of the loop. Any
/// other code there that gets at it may release it, or take its traceback.
static const Node *findLastingStore(Lowering &Out, const Node &Alias,
                                    const Node &Body) {
  const Node *Loop = nullptr, *Holder = nullptr;
  for (const Node &N : Out.Def.Body->subtree())
    if ((N.is(Syntax::For) || N.is(Syntax::While)) && &N < &Body &&
        &Body < &N + N.Size)
      Loop = &N;
  const StringRef Exception = Out.text(Alias);
  for (const Node &Statement : Body.children()) {
    const StringRef Callee = lastPart(Out.text(Statement).split('(').first);
    if (const Node *Stored = holderOf(Out, Statement, Exception))
      Holder = Stored;
    else if (!isLoggingMethod(Callee) &&
             any_of(Statement.subtree(),
                    [&](const Node &N) {
                      return N.is(Syntax::Name) && Out.text(N) == Exception;
                    }) &&
             !Statement.is(Syntax::If))
      return nullptr;
  }
  if (!Loop || !Holder)
    return nullptr;
  return none_of(Loop->subtree(),
                 [&](const Node &N) {
                   return &N != Holder && N.Kind == Holder->Kind &&
                          Out.text(N) == Out.text(*Holder);
                 })
             ? Holder
             : nullptr;
}

void Lowering::lowerHandlers(const Node &N) {
  Junction Handler = junction(), Done = junction();
  if (N.child(Syntax::Except))
    protect(Handler, [&] { lowerSuite(N[Role::Body], Runs); });
  else
    lowerSuite(N[Role::Body], Runs);
  if (const Node *Else = N.child(Syntax::Else))
    lowerSuite((*Else)[Role::Body], Runs);
  jump(Done);

  for (const Node &Clause : N.children()) {
    const Node *Body =
        Clause.is(Syntax::Except) ? Clause.child(Syntax::Block) : nullptr;
    if (!Body)
      continue;
    Current = Handler.Block;
    Now = Handler.Known;
    fallThrough();
    const Node *Header = Clause.first() == Body ? nullptr : Clause.first();
    const Node *Caught =
        Header && Header->is(Syntax::As) ? Header->first() : Header;
    const SaveAndRestore Outer(In);
    if (Caught && catchesOutOfMemory(*this, Clause, Caught->bare()))
      In = F.Scopes.add({Scope::Fallback, In, locate(Clause)});
    if (Header != Caught)
      assign((*Header)[Role::Alias], Kind::Inert);
    if (const Node *Store =
            Header != Caught && F.Scopes[In].Kind == Scope::Fallback
                ? findLastingStore(*this, (*Header)[Role::Alias], *Body)
                : nullptr)
      use(UseKind::KeepException).At = locate(*Store);
    lowerSuite(*Body, Condition::Sometimes);
    jump(Done);
  }
  arrive(Done);
}

void Lowering::switchAutocast(Mode To) {
  Instruction &I = emit(Opcode::SetMode);
  std::tie(I.Sets, I.To, I.At) = std::tuple(Switch::Autocast, To, Location());
  if (To == Mode::Off)
    use(UseKind::ClearCasts);
}

void Lowering::lowerTry(const Node &N) {
  const Node *Clause = N.child(Syntax::Finally);
  const Node *Finally = Clause ? Clause->child(Syntax::Block) : nullptr;
  if (!Finally)
    return lowerHandlers(N);

  auto RunFinally = [this, Finally, Try = Of, Outer = In, How = Runs] {
    const SaveAndRestore Within(Of, Try);
    const SaveAndRestore Scope(In, Outer);
    const SaveAndRestore Repeated(IsRepeatedText, true);
    lowerSuite(*Finally, How);
  };
  Junction Unwinding = junction(), Done = junction();
  Enclosures.push_back({nullptr, nullptr, RunFinally});
  protect(Unwinding, [&] { lowerHandlers(N); });
  Enclosures.pop_back();
  if (Now)
    RunFinally();
  jump(Done);
  arrive(Unwinding);
  RunFinally();
  if (!Handlers.empty())
    jump(*Handlers.back());
  Now.reset();
  arrive(Done);
}

/// Returns what leaving the context does.
std::function<void()> Lowering::enterContext(const Value &Manager,
                                             const Node &Item, const Node &Body,
                                             Value &Result) {
  auto Guard = [&](Mode To) -> std::function<void()> {
    emit(Opcode::EnterGuard).To = To;
    OpenGuards.push_back(To);
    return [this] { emit(Opcode::LeaveGuard).Of = {}; };
  };
  Result = Kind::Inert;
  if (const Atom *Sets = Manager.T.sole(Kind::Guard))
    return Guard(Mode(Sets->Detail));
  if (Manager.T.has(Kind::Guard))
    return Guard(Mode::Unknown);
  if (Manager.T.has(Kind::Autocast)) {
    switchAutocast(Mode::On);
    return [this] { switchAutocast(Mode::Off); };
  }
  if (Manager.T.without(Kind::None).is(Kind::Inert) ||
      Manager.T.is(Kind::Executor)) {
    Result = Manager;
    return nullptr;
  }
  // Only the row for a manager that gives a tensor puts one here.
  if (Manager.T.is(Kind::Tensor)) {
    Result = Manager;
    return nullptr;
  }
  if (const Atom *Object = Manager.T.sole(Kind::Instance)) {
    const Value Kept = snapshot(Manager);
    if (const std::optional<Value> Entered =
            callSpecial(*Object, Kept, "__enter__", Arguments(Item))) {
      Result = *Entered;
      return [this, Kept, &Item] {
        callSpecial(*Kept.T.begin(), Kept, "__exit__", Arguments(Item));
      };
    }
  }

  // Unknown code may hold a guard, unless the body shows that it does not.
  bool MayGuard = Manager.T.has(Kind::Unknown) || Manager.T.isTracked();
  std::function<void()> Finish = [] {};
  if (const Atom *Deferred = Manager.T.sole(Kind::Container);
      Deferred && W.shape(*Deferred).isLazy()) {
    // Each half is lowered as a run from the start, so no switch of its own
    // may last.
    auto Resume = [this, Manager, &Item] {
      emit(Opcode::EnterGuard).To = Mode::Unknown;
      Value Yielded = nextOf(Manager, Item);
      emit(Opcode::LeaveGuard).Of = {};
      return Yielded;
    };
    Result = Resume();
    Finish = Resume;
    const Slot *Callee = W.shape(*Deferred).Fields.lookup("#callee");
    MayGuard = !Callee || any_of(Callee->Held, [&](Atom A) {
      return W.Names.Definitions[A.id<Definition>()].NamesGradMode;
    });
  } else {
    Result = Manager.T.has(Kind::Container) ? Manager : Value(Kind::Unknown);
    escape(Manager);
  }
  Blame = {Doubt::Indirect};
  use(UseKind::Unfollowed);
  const bool Trains = any_of(Body.subtree(), [&](const Node &N) {
    return N.is(Syntax::Attribute) && text(N[Role::Name]) == "backward";
  });
  if (!MayGuard || Trains)
    return Finish;
  return [Unguard = Guard(Mode::Unknown), Finish] { Unguard(), Finish(); };
}

/// Whether leaving \p Manager may end an exception, as suppress() does. One
/// that is out of sight is taken not to, or no release in its body would count.
static bool maySwallow(World &W, const Value &Manager) {
  auto Has = [&](DefinitionId Id, function_ref<bool(const Node &)> Matches) {
    return Id && any_of(W.Names.Definitions[Id].Body->subtree(), Matches);
  };
  return any_of(Manager.T, [&](Atom A) {
    if (A.K == Kind::Instance)
      return Has(W.findMethod(A.id<ClassDefinition>(), "__exit__"),
                 [](const Node &N) {
                   return N.is(Syntax::Return) && N.first() &&
                          !N.first()->is(Syntax::False) &&
                          !N.first()->is(Syntax::None);
                 });
    if (A.K != Kind::Container)
      return A == Atom(Kind::Inert, true);
    const Slot *Callee = W.shape(A).Fields.lookup("#callee");
    return Callee && W.shape(A).Form == Shape::Generator &&
           any_of(Callee->Held, [&](Atom Generator) {
             return Has(Generator.id<Definition>(),
                        [](const Node &N) { return N.is(Syntax::Except); });
           });
  });
}

void Lowering::lowerWith(ArrayRef<const Node *> Items, const Node &N) {
  if (Items.empty())
    return lowerSuite(N[Role::Body], Runs);
  const Node &Written =
      (Items[0]->is(Syntax::WithItem) ? (*Items[0])[Role::Value] : *Items[0])
          .bare();
  if (Written.is(Syntax::Tuple)) {
    auto Flat = to_vector(make_pointer_range(Written.children()));
    append_range(Flat, Items.drop_front());
    return lowerWith(Flat, N);
  }
  const Value Manager =
      evaluate(Written.is(Syntax::As) ? *Written.first() : Written);
  Value Result;
  const SaveAndRestore Outside(OpenGuards);
  Enclosures.push_back({nullptr, nullptr,
                        enterContext(Manager, Written, N[Role::Body], Result)});
  if (Written.is(Syntax::As))
    assign(Written[Role::Alias], Result);
  flushMentions();
  if (Now && maySwallow(W, Manager)) {
    Junction Handler = junction(), Done = junction();
    protect(Handler, [&] { lowerWith(Items.drop_front(), N); });
    jump(Done);
    arrive(Handler);
    arrive(Done);
  } else {
    lowerWith(Items.drop_front(), N);
  }
  leave(Enclosures.size() - 1);
  Enclosures.pop_back();
}

} // namespace tensorlife::python
