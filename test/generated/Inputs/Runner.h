// The list of programs that the runner is linked with.
#pragma once

#include <vector>

struct Program {
  const char *name;
  double (*run)();
};
extern const std::vector<Program> Programs;
