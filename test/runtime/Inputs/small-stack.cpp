// Usage: small-stack CALL
// Makes the process's first such call on a thread with 16 KiB of stack, where it
// has used 4 KiB itself.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <string_view>
#include <unistd.h>

namespace c10 {
void *alloc_cpu(size_t Bytes);
void free_cpu(void *Data);
} // namespace c10

static void call(std::string_view Name) {
  void *Block;
  if (Name == "tensor")
    c10::free_cpu(c10::alloc_cpu(1 << 20));
  if (Name == "cuda") {
    cudaMalloc(&Block, 64);
    cudaFree(Block);
    cudaMemset(Block, 0, 64);
    cudaFree(Block);
    cudaMalloc(&Block, size_t(1) << 50);
    cudaMalloc(&Block, 64);
    cudaDeviceReset();
  }
  if (Name == "exec") {
    clearenv();
    execlp("echo", "echo", "returned", nullptr);
  }
}

int main(int, char **Argv) {
  // The test double loads its driver, which no small stack could.
  cudaSetDevice(0);
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, 14 << 10);
  pthread_t Thread;
  auto Body = [](void *Name) -> void * {
    volatile char Used[4 << 10];
    call(static_cast<char *>(Name));
    Used[0] = 0;
    return nullptr;
  };
  if (pthread_create(&Thread, &Attributes, Body, Argv[1]) == 0 &&
      pthread_join(Thread, nullptr) == 0)
    puts("returned");
}
