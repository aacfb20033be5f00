//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests the pool of processes.
///
//===----------------------------------------------------------------------===//

#include "support/Workers.h"
#include "gtest/gtest.h"
#include <csignal>

using namespace llvm;
using namespace tensorlife;

namespace {

TEST(WorkersTest, ReturnsMoreThanAPipeHolds) {
  Workers Pool(3, std::chrono::seconds(0));
  std::vector<std::string> Results(8);
  for (size_t I = 0; I != Results.size(); ++I)
    Pool.add([I] { return std::string(I * 100000, 'x'); },
             [&, I](Expected<std::string> Output) {
               Results[I] = cantFail(std::move(Output));
             });
  Pool.run();
  for (size_t I = 0; I != Results.size(); ++I)
    EXPECT_EQ(Results[I], std::string(I * 100000, 'x'));
}

TEST(WorkersTest, GoesOnAfterAKillWithTheUrgentTaskFirst) {
  Workers Pool(1, std::chrono::seconds(0));
  std::string Log;
  auto Record = [&](Expected<std::string> Output) {
    Log += cantFail(std::move(Output));
  };
  Pool.add([] { return std::to_string(std::raise(SIGKILL)); },
           [&](Expected<std::string> Output) {
             Log += toString(Output.takeError());
             Pool.addFirst([] { return std::string(", urgent"); }, Record);
           });
  Pool.add([] { return std::string(", last"); }, Record);
  Pool.run();
  EXPECT_EQ(Log, "crashed (Killed), urgent, last");
}

} // namespace
