extern "C" int cudaMalloc(void **, unsigned long);
extern "C" int cudaFree(void *);

void stage(int mode) {
  void *block = nullptr;
  cudaMalloc(&block, 1024);
  if (mode == 1)
    return;
  cudaFree(block);
}
