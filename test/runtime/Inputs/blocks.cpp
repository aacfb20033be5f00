// Programs on libtorch's CPU allocator alone, which start in milliseconds. The
// comments in capitals are what FileCheck expects of their reports.
#include "tensorlife/marks.h"
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <dlfcn.h>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

namespace c10 {
void *alloc_cpu(size_t Bytes);
void free_cpu(void *Data);
} // namespace c10

constexpr size_t MiB = 1 << 20;

// Never freed, and reachable, so that LeakSanitizer is content.
static auto &Kept = *new std::vector<void *>;

static void grow(int Steps) {
  for (int I = 0; I < Steps; ++I) {
    // GROW: blocks.cpp:[[@LINE+2]]: growth: memory allocated here grows by 1.0 MiB a step on cpu
    // GROW-NEXT: in grow
    Kept.push_back(c10::alloc_cpu(MiB));
    tensorlife_step();
  }
}

// A step through ten layers makes twenty events.
[[gnu::noinline]] static void work(size_t Bytes) {
  void *Layers[10];
  for (void *&Layer : Layers)
    Layer = c10::alloc_cpu(Bytes);
  for (void *Layer : Layers)
    c10::free_cpu(Layer);
}

// Keeps a block every so often, until there is no room for the next.
static void runOut(long Events, bool Marked) {
  constexpr long Leaks = 1000;
  const long Steps = Events / 20 / Leaks;
  std::deque<void *> Window;
  for (long Leak = 0;; ++Leak) {
    for (long I = 0; I < Steps; ++I) {
      work(640);
      if (Marked)
        tensorlife_step();
    }
    Window.push_back(c10::alloc_cpu(16 << 10));
    if (Window.size() > 100) {
      c10::free_cpu(Window.front());
      Window.pop_front();
    }
    if (Leak == Leaks) {
      rlimit Full = {1, 1};
      setrlimit(RLIMIT_AS, &Full);
    }
    // RUN-OUT: blocks.cpp:[[@LINE+5]]: out-of-memory: a request for 1.0 MiB failed on cpu
    // RUN-OUT: {{.*}}1000.0 MiB is held from {{.*}}blocks.cpp:[[@LINE+4]]
    // RUN-OUT: blocks.cpp:[[@LINE+3]]: growth: memory allocated here grows by
    // RUN-OUT: running or killed
    // RUN-OUT: tensorlife: 2 findings so far
    Kept.push_back(c10::alloc_cpu(MiB));
  }
}

// Threads allocate, free each other's blocks, load libraries and fork at once.
static void contend() {
  std::atomic<void *> Shared{nullptr};
  std::vector<std::thread> Threads;
  for (int T = 0; T < 8; ++T)
    Threads.emplace_back([&] {
      for (int I = 0; I < 5000; ++I) {
        tensorlife_scope_begin("turn");
        work(1024);
        tensorlife_scope_end();
        c10::free_cpu(Shared.exchange(c10::alloc_cpu(4096)));
      }
    });
  for (int I = 0; I < 10; ++I) {
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));
    if (getenv("NO_FORK"))
      continue;
    if (fork() == 0) {
      work(1024);
      _exit(0);
    }
    wait(nullptr);
  }
  for (std::thread &Thread : Threads)
    Thread.join();
  printf("%d\n", Shared.load() != nullptr);
  Kept.push_back(Shared);
}

static void onFiber() {
  static ucontext_t Main, Fiber;
  std::vector<char> Stack(1 << 18);
  getcontext(&Fiber);
  Fiber.uc_stack = {Stack.data(), 0, Stack.size()};
  Fiber.uc_link = &Main;
  makecontext(&Fiber, [] { grow(8); }, 0);
  swapcontext(&Main, &Fiber);
}

int main(int Argc, char **Argv) {
  std::string Name = Argv[1];
  long Number = Argc > 2 ? atol(Argv[2]) : 0;
  if (Name == "clean") {
    // GCC unrolls this, which gives one line four stacks.
    for (int Step = 0; Step < 4; ++Step)
      work(MiB);
    // The shim hides dlsym, whose answer depends on the caller.
    if (dlsym(RTLD_NEXT, "_exit") != dlsym(RTLD_DEFAULT, "_exit"))
      return 99;
    return Number;
  }
  if (Name == "steady") {
    for (long I = 0; I < Number / 20; ++I)
      work(1024);
    return 0;
  }
  if (Name == "grow") {
    grow(8);
    return Number;
  }
  if (Name == "die") {
    grow(8);
    raise(Number);
  }
  if (Name == "cut") {
    work(MiB);
    fclose(fopen(Argv[2], "w"));
    for (int I = 0; I < 5000; ++I)
      work(1024);
    puts("survived");
  }
  if (Name == "serve") {
    grow(8);
    puts("ready");
    fflush(stdout);
    for (;;)
      work(1024);
  }
  if (Name == "fork") {
    void *Inherited = c10::alloc_cpu(64 * MiB);
    if (fork() == 0) {
      c10::free_cpu(Inherited);
      grow(8);
      _exit(0);
    }
    wait(nullptr);
    c10::free_cpu(Inherited);
  }
  if (Name == "run-out" || Name == "run-out-unmarked")
    runOut(Number, Name == "run-out");
  if (Name == "contend")
    contend();
  if (Name == "fiber")
    onFiber();
}
