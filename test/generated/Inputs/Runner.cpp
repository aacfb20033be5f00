// Runs each generated program in a process of its own, so that a crash names
// its program and no static outlives one.
#include "Runner.h"

#include "Harness.h"
#include "PeakMeter.h"

#include <sys/wait.h>
#include <unistd.h>

static double Events = 0;
static std::atomic<int> NodesOnWorkers = 0;

torch::Device device() { return torch::kCPU; }
bool skips(int step) { return step == 2; }
bool stops(int step) { return step == 4; }
void record(int event) { Events = std::fmod(Events * 31 + event, 1009); }

// Takes the place of libtorch's, which numbers each new node of a graph.
uint64_t at::sequence_number::get_and_increment() {
  thread_local uint64_t Next = 0;
  NodesOnWorkers += gettid() != getpid();
  return Next++;
}

// Prints "== NAME", and then either "NAME RESULT PEAK-BYTES" and
// "NODES-ON-WORKERS", or what ended the program.
static void runAlone(const Program &program) {
  std::printf("== %s\n", program.name);
  if (fork() == 0) {
    alarm(60); // A fix may cause a deadlock.
    measure(program.name, [&] {
      const double result = program.run();
      return result + Events;
    });
    std::printf("%d\n", NodesOnWorkers.load());
    _exit(0);
  }
  int status = 0;
  wait(&status);
  if (WIFSIGNALED(status))
    std::printf("%s\n", strsignal(WTERMSIG(status)));
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  // libtorch sets much up on first use, which each process would repeat.
  torch::set_num_threads(1);
  Model model;
  train(model);
  for (const Program &program : Programs)
    runAlone(program);
}
