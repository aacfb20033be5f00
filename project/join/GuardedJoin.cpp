//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// After a worker is lost, joins each file alone to see which is to blame.
///
//===----------------------------------------------------------------------===//

#include "project/join/GuardedJoin.h"
#include "support/Workers.h"

using namespace llvm;
using namespace tensorlife;

namespace {

struct Answer {
  Reports Found;
  std::string Problem;

  template <typename IO> void map(IO &Fields) { Fields(Found, Problem); }
};

struct Guard {
  Project &P;
  JoinFunction Join;
  const std::vector<std::string> &Checks;
  const ExtractionOptions &Limits;

  Expected<Reports> run() const;

private:
  std::string answer() const;
  Expected<Answer> ask() const;
  void failCulprits() const;
};

} // namespace

std::string Guard::answer() const {
  Answer Result;
  if (Error E = Join(P, Checks).moveInto(Result.Found))
    Result.Problem = toString(std::move(E));
  return encode(Result);
}

/// An error says what befell the worker.
Expected<Answer> Guard::ask() const {
  std::optional<Expected<std::string>> Output;
  // The limit is for one file.
  Workers Pool(1, Limits.Timeout * P.Files.size());
  Pool.add([&] { return answer(); },
           [&](Expected<std::string> Sent) { Output = std::move(Sent); });
  Pool.run();
  if (!*Output)
    return Output->takeError();
  if (std::optional<Answer> Decoded = decode<Answer>(**Output))
    return std::move(*Decoded);
  return createStringError("gave a damaged answer");
}

void Guard::failCulprits() const {
  Workers Pool(Limits.Jobs, Limits.Timeout);
  for (ProjectFile &File : P.Files) {
    if (all_of(File.Units, [](const UnitFacts &U) { return U.Facts.empty(); }))
      continue;
    Pool.add(
        [&] {
          // The worker has a copy of the project.
          P.Files = {File};
          P.Neighbours.clear();
          return answer();
        },
        [&](Expected<std::string> Output) {
          if (Output)
            return;
          File.Units.clear();
          File.fail(createStringError(
              "'" + File.Name + "' was not checked, because its analysis " +
              toString(Output.takeError()) +
              "; please report this to tensorlife's maintainers"));
        });
  }
  Pool.run();
}

Expected<Reports> Guard::run() const {
  std::optional<Answer> Result = expectedToOptional(ask());
  if (!Result) {
    failCulprits();
    if (Error E = ask().moveInto(Result))
      return createStringError(
          "the analysis of the files together " + toString(std::move(E)) +
          "; please report this to tensorlife's maintainers");
  }
  if (!Result->Problem.empty())
    return createStringError(Result->Problem);
  return std::move(Result->Found);
}

Expected<ProjectFindings>
tensorlife::joinGuarded(Project &P, JoinFunction Join,
                        const ExtractionOptions &Limits) {
  ProjectFindings ByChecks;
  for (const ProjectFile &File : P.Files) {
    if (!File.isReported() || ByChecks.count(File.Settings->Checks))
      continue;
    Expected<Reports> Found =
        Guard{P, Join, File.Settings->Checks, Limits}.run();
    if (!Found)
      return Found.takeError();
    FindingsByFile &Sorted = ByChecks[File.Settings->Checks];
    for (Report &R : *Found)
      Sorted[R.Message.At.Path].push_back(std::move(R));
  }
  return ByChecks;
}
