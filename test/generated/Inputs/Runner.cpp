// Runs each generated program, and prints "NAME RESULT PEAK-BYTES".
#include "Harness.h"
#include "PeakMeter.h"

torch::Device device() { return torch::kCPU; }
bool skips(int step) { return step == 2; }
bool stops(int step) { return step == 4; }

struct Program {
  const char *name;
  double (*run)();
};
extern const std::vector<Program> Programs;

int main() {
  for (const Program &program : Programs)
    measure(program.name, program.run);
}
