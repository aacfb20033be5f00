//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Forks the stages, and waits for them.
///
//===----------------------------------------------------------------------===//

#include "Processes.h"
#include <c10/util/Exception.h>
#include <c10/util/ScopeExit.h>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <set>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace trainer {

int reportErrors(const std::function<int()> &Body) {
  try {
    return Body();
  } catch (const c10::Error &Error) {
    std::fprintf(stderr, "error: %s\n", Error.what_without_backtrace());
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "error: %s\n", Error.what());
  }
  return 1;
}

static pid_t start(const Stage &Own,
                   const std::function<void(const Stage &)> &Body) {
  const pid_t Parent = getpid(), Child = fork();
  if (Child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot fork");
  if (Child > 0)
    return Child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != Parent)
    std::exit(1);
  setenv("RANK", std::to_string(Own.Index).c_str(), /*overwrite=*/1);
  std::exit(reportErrors([&] {
    Body(Own);
    return 0;
  }));
}

int runStages(int Count, const std::function<void(const Stage &)> &Body) {
  if (Count == 1) {
    Body(Stage());
    return 0;
  }

  std::string Folder = std::filesystem::temp_directory_path() / "stages-XXXXXX";
  if (!mkdtemp(Folder.data()))
    throw std::system_error(errno, std::generic_category(),
                            "cannot create '" + Folder + "'");
  std::set<pid_t> Running;
  const auto CleanUp = c10::make_scope_exit([&] {
    for (const pid_t Child : Running) {
      kill(Child, SIGKILL);
      waitpid(Child, nullptr, 0);
    }
    std::error_code Ignored;
    std::filesystem::remove_all(Folder, Ignored);
  });

  for (int Index = 0; Index < Count; ++Index)
    Running.insert(start({Index, Count, Folder + "/store"}, Body));
  while (!Running.empty()) {
    int Status = 0;
    const pid_t Child = wait(&Status);
    if (Child < 0)
      throw std::system_error(errno, std::generic_category(), "lost a stage");
    Running.erase(Child);
    if (WIFSIGNALED(Status))
      throw std::runtime_error(std::string("a stage died: ") +
                               strsignal(WTERMSIG(Status)));
    if (WEXITSTATUS(Status) != 0)
      return WEXITSTATUS(Status);
  }
  return 0;
}

} // namespace trainer
