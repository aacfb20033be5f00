// Memory that was freed comes back through calls that allocate unseen.
#include <cstring>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

constexpr size_t Bytes = 8 << 20;

static void *freedAddress() {
  void *Block;
  cudaMalloc(&Block, Bytes);
  cudaFree(Block);
  return Block;
}

static bool throughDriver() {
  void *Driver = dlopen("libcuda.so.1", RTLD_NOW), *Old = freedAddress(), *New;
  reinterpret_cast<int (*)(void **, size_t)>(dlsym(Driver, "cuMemAlloc_v2"))(
      &New, Bytes);
  cudaMemset(New, 0, Bytes);
  reinterpret_cast<int (*)(void *)>(dlsym(Driver, "cuMemFree_v2"))(New);
  return New == Old;
}

static bool fromOtherProcess() {
  cudaIpcMemHandle_t Handle = {};
  memcpy(&Handle, &Bytes, sizeof(Bytes));
  void *Old = freedAddress(), *New;
  cudaIpcOpenMemHandle(&New, Handle, cudaIpcMemLazyEnablePeerAccess);
  cudaMemset(New, 0, Bytes);
  cudaIpcCloseMemHandle(New);
  // CHECK: reuse.cpp:[[@LINE+1]]: use-after-free
  cudaMemset(New, 0, Bytes);
  return New == Old;
}

// Each launch allocates the graph's block again.
static void inGraph() {
  void *Block;
  cudaGraph_t Graph;
  cudaGraphExec_t Launchable;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&Block, Bytes, cudaStreamPerThread);
  cudaStreamEndCapture(cudaStreamPerThread, &Graph);
  cudaGraphInstantiateWithFlags(&Launchable, Graph, 0);
  cudaGraphLaunch(Launchable, cudaStreamPerThread);
  cudaFreeAsync(Block, cudaStreamPerThread);
  cudaGraphLaunch(Launchable, cudaStreamPerThread);
  cudaMemset(Block, 0, Bytes);
}

int main() {
  bool Reused = throughDriver() && fromOtherProcess();
  inGraph();
  return Reused ? 0 : 3;
  // CHECK: tensorlife: 1 finding
}
