// Programs on the CUDA runtime, for nvcc or for any C++ compiler. The comments in
// capitals are what FileCheck expects of their reports.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime_api.h>
#include <string>

constexpr size_t MiB = 1 << 20;
static char Host[64];

#ifdef __CUDACC__
__global__ void fill(char *Data) { Data[threadIdx.x] = 1; }
#endif

// FileCheck compares the results with those of a run without the shim.
static void show(cudaError_t Result) { printf("%d\n", Result); }

static void leak() {
  void *Block;
  size_t Pitch;
  // LEAK: raw.cu:[[@LINE+1]]: leak: 7.0 MiB in 1 block on cuda:0 was never freed
  show(cudaMalloc(&Block, 7 * MiB));
  // LEAK: raw.cu:[[@LINE+1]]: leak: 6.0 MiB in 1 block on cuda:0
  show(cudaMallocPitch(&Block, &Pitch, 1000, 6 * 1024));
  // LEAK: raw.cu:[[@LINE+1]]: leak: 5.0 MiB in 1 block on cuda:0
  show(cudaMallocAsync(&Block, 5 * MiB, nullptr));
  // LEAK: raw.cu:[[@LINE+1]]: leak: 4.0 MiB in 1 block on cuda:0
  show(cudaMallocManaged(&Block, 4 * MiB, cudaMemAttachGlobal));
  // LEAK: raw.cu:[[@LINE+1]]: leak: 3.0 MiB in 1 block on pinned
  show(cudaMallocHost(&Block, 3 * MiB));
  cudaPitchedPtr Volume;
  // LEAK: raw.cu:[[@LINE+1]]: leak: 2.0 MiB in 1 block on cuda:0
  show(cudaMalloc3D(&Volume, {1000, 1024, 2}));
  // LEAK: cuda:0 24.0 MiB
  // LEAK: tensorlife: 6 findings
}

static void secondDevice() {
  void *Block;
  cudaSetDevice(1);
  // SECOND: raw.cu:[[@LINE+1]]: leak: 1.0 MiB in 1 block on cuda:1
  cudaMalloc(&Block, MiB);
}

static void reset() {
  void *Block;
  for (int I = 0; I < 2; ++I) {
    // RESET: raw.cu:[[@LINE+1]]: leak: 4.0 MiB in 2 blocks on cuda:0 was still allocated when its device was reset
    cudaMalloc(&Block, 2 * MiB);
    cudaDeviceReset();
  }
  // RESET: raw.cu:[[@LINE+1]]: leak: 1.0 MiB in 1 block on pinned was still allocated
  cudaMallocHost(&Block, MiB);
  cudaDeviceReset();
  // RESET: cuda:0 2.0 MiB
  // RESET: tensorlife: 2 findings
}

static void faults() {
  void *Device, *Pinned, *Other;
  cudaMalloc(&Device, MiB);
  cudaMalloc(&Other, MiB);
  cudaMallocHost(&Pinned, MiB);
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: wrong-free: {{cudaFree|cuMemFree}} is given pinned memory, which needs cudaFreeHost
  show(cudaFree(Pinned));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: wrong-free: {{.*}}FreeHost is given device memory
  show(cudaFreeHost(Device));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: unknown-free: {{.*}} is given a pointer into the middle of a block
  show(cudaFree(static_cast<char *>(Device) + 256));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: unknown-free: {{.*}} is given 0x{{.*}}, which CUDA did not allocate
  show(cudaFree(Host));
  // FAULTS-DAG: it was freed at {{.*}}raw.cu:[[@LINE+1]] in faults
  show(cudaFree(Device));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: double-free: {{.*}} frees a block that was freed before
  show(cudaFree(Device));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: use-after-free: {{cudaMemset|cuMemsetD8}} touches memory that was freed
  show(cudaMemset(static_cast<char *>(Device) + 512, 0, 64));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: use-after-free: {{.*}}Memcpy
  show(cudaMemcpy(Host, Device, 64, cudaMemcpyDeviceToHost));
  // FAULTS-DAG: raw.cu:[[@LINE+1]]: use-after-free: {{.*}}Memcpy
  show(cudaMemcpyAsync(Device, Other, 64, cudaMemcpyDeviceToDevice, nullptr));
  show(cudaGetLastError());
  cudaFree(Other);
  cudaFreeHost(Pinned);
  // FAULTS: tensorlife: 8 findings
}

static void overlap() {
  void *Old, *New;
  cudaMalloc(&Old, 16 * MiB);
  // OVERLAP: raw.cu:[[@LINE+1]]: overlap: 20.0 MiB is allocated just before the 16.0 MiB
  cudaMalloc(&New, 20 * MiB);
  cudaFree(Old);
  cudaFree(New);
}

static void exhaust() {
  void *Held, *Huge;
  cudaMalloc(&Held, MiB);
  // EXHAUSTED: raw.cu:[[@LINE+2]]: out-of-memory: a request for 1.0 PiB failed on cuda:0 while 1.0 MiB was live
  // EXHAUSTED: 1.0 MiB is held from {{.*}}raw.cu:[[@LINE-2]]
  show(cudaMalloc(&Huge, size_t(1) << 50));
  cudaFree(Held);
}

static struct FreedAtExit {
  ~FreedAtExit() { cudaFree(Block); }
  void *Block = nullptr;
} Global;

static void clean() {
  void *A, *B;
  show(cudaFree(nullptr));
  show(cudaMalloc(&A, 0));
  // A reset leaves the blocks of other devices, and stream-ordered ones.
  cudaMallocHost(&B, MiB);
  int Count;
  cudaGetDeviceCount(&Count);
  if (Count > 1) {
    cudaSetDevice(1);
    show(cudaDeviceReset());
    cudaSetDevice(0);
  }
  cudaFreeHost(B);
  cudaMallocAsync(&A, MiB, nullptr);
  show(cudaDeviceReset());
  cudaFree(A);
  // Addresses come round again.
  for (int I = 0; I < 8; ++I) {
    cudaMalloc(&A, 8 * MiB);
    cudaMalloc(&B, 8 * MiB);
#ifdef __CUDACC__
    fill<<<1, 32>>>(static_cast<char *>(A));
#endif
    show(cudaMemset(A, 0, 8 * MiB));
    show(cudaMemcpy(B, A, 8 * MiB, cudaMemcpyDeviceToDevice));
    cudaFree(A);
    cudaFree(B);
  }
  // Either kind of free takes either kind of device memory.
  cudaMallocAsync(&A, MiB, nullptr);
  show(cudaFree(A));
  cudaMalloc(&A, MiB);
  show(cudaFreeAsync(A, nullptr));
  // The heap takes over the addresses of pinned memory.
  cudaMallocHost(&B, 64 * MiB);
  cudaFreeHost(B);
  void *Heap = malloc(64 * MiB - 4096);
  cudaMalloc(&Global.Block, 64);
  show(cudaMemcpy(Global.Block, Heap, 64, cudaMemcpyHostToDevice));
  free(Heap);
}

int main(int, char **Argv) {
  std::string Name = Argv[1];
  if (Name == "leak")
    leak();
  else if (Name == "second-device")
    secondDevice();
  else if (Name == "reset")
    reset();
  else if (Name == "faults")
    faults();
  else if (Name == "overlap")
    overlap();
  else if (Name == "exhaust")
    exhaust();
  else
    clean();
}
