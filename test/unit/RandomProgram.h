//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Seeded random functions, and random runs of them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TEST_UNIT_RANDOMPROGRAM_H
#define TENSORLIFE_TEST_UNIT_RANDOMPROGRAM_H

#include "analysis/calls/Expansion.h"
#include "ir/Builder.h"
#include <random>

namespace tensorlife {

/// Writes nested loops, branches and guards around stores and reads of a few
/// variables.
class RandomProgram {
public:
  explicit RandomProgram(unsigned Seed) : Random(Seed), B(Driver) {
    for (unsigned Index = 0; Index != 4; ++Index) {
      Variables.push_back(B.variable(Storage::Local));
      B.compute(Variables.back(), {});
    }
    block(3);
    B.link(B.Current, Function::Exit);
  }

  /// The steps of one run, in which each branch is taken at random.
  std::vector<StepId> run(const Expansion &Flow) {
    std::vector<StepId> Trace{Expansion::Entry};
    while (!Flow[Trace.back()].Successors.empty()) {
      const auto &Next = Flow[Trace.back()].Successors;
      Trace.push_back(Next[below(Next.size())]);
    }
    return Trace;
  }

  Program P;
  Function Driver;

private:
  unsigned below(size_t Limit) { return Random() % Limit; }
  Place variable() { return Variables[below(Variables.size())]; }

  void block(unsigned Depth) {
    for (unsigned Left = 1 + below(4); Left != 0; --Left)
      statement(Depth);
  }

  void statement(unsigned Depth) {
    const Place Dest = variable(), Source = variable();
    switch (below(Depth == 0 ? 5 : 9)) {
    case 0:
      B.compute(Dest, {Origin::Operator}, Source);
      return;
    case 1:
      B.emit(Opcode::Copy, Dest, Source);
      return;
    case 2:
      B.use(UseKind::Backward, Source);
      return;
    case 3:
      B.compute(Dest, {Origin::Operator, Aliasing::View}, Source).Op.CutsGraph =
          true;
      return;
    case 4:
      B.compute(Dest, {Origin::Model}, Source).Op.RequiresGrad = true;
      return;
    case 5:
    case 6:
      B.loop(Scope::Loop, [&] { block(Depth - 1); });
      return;
    case 7:
      B.choose(2, [&](unsigned) { block(Depth - 1); });
      return;
    default:
      B.emit(Opcode::EnterGuard).To = below(3) ? Mode::Off : Mode::On;
      block(Depth - 1);
      B.emit(Opcode::LeaveGuard);
    }
  }

  std::mt19937 Random;
  Builder B;
  std::vector<Place> Variables;
};

} // namespace tensorlife

#endif // TENSORLIFE_TEST_UNIT_RANDOMPROGRAM_H
