//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a decorator's text shows of the wrapper that it makes.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/names/Index.h"

using namespace llvm;

namespace tensorlife::python {

/// Whether \p Wrapper drops or returns what \p Call gives, at once or by way of
/// a variable that it reads for nothing else.
static bool handsOn(const Index &Names, const Definition &Wrapper,
                    const Node &Call) {
  // A first child comes right after its parent.
  auto IsHandedOn = [&](const Node &N) {
    return &N == Wrapper.Body ||
           is_contained({Syntax::Return, Syntax::Expression},
                        std::prev(&N)->Kind);
  };
  const ArrayRef<Node> Body = Wrapper.Body->subtree();
  const Node *Assignment = find_if(Body, [&](const Node &N) {
    return N.is(Syntax::Assignment) && N.child(Role::Right) == &Call;
  });
  if (Assignment == Body.end())
    return IsHandedOn(Call);
  const Node &Target = (*Assignment)[Role::Left];
  return Target.is(Syntax::Name) && all_of(Body, [&](const Node &N) {
           return Names.text(Wrapper.File, N) !=
                      Names.text(Wrapper.File, Target) ||
                  std::prev(&N)->is(Syntax::Assignment) || IsHandedOn(N);
         });
}

bool Index::takesResult(DefinitionId Decorator) const {
  for (const Node &Nested : Definitions[Decorator].Body->subtree()) {
    const DefinitionId Id = DefinitionAt.lookup(&Nested);
    if (!Id)
      continue;
    const Definition &Wrapper = Definitions[Id];
    // The wrapped function is the first parameter of the one around it.
    const ArrayRef<Parameter> Given = Definitions[Wrapper.Parent].Parameters;
    if (Given.empty())
      continue;
    for (const Node &N : Wrapper.Body->subtree())
      if (N.is(Syntax::Call) &&
          text(Wrapper.File, N[Role::Function]) == Given[0].Name &&
          !handsOn(*this, Wrapper, N))
        return true;
  }
  return false;
}

} // namespace tensorlife::python
