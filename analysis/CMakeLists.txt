# Free of Clang: only the lowering touches the AST.
tensorlife_add_library(tensorlife-analysis
  Autograd.cpp
  Builder.cpp
  Callbacks.cpp
  Context.cpp
  Contexts.cpp
  Dispatch.cpp
  Entries.cpp
  Escapes.cpp
  Exceptions.cpp
  Expansion.cpp
  Footprint.cpp
  GradModes.cpp
  Holding.cpp
  Linker.cpp
  Memory.cpp
  Ownership.cpp
  Pairing.cpp
  PointsTo.cpp
  Program.cpp
  Replacement.cpp
  Screening.cpp
  Serialization.cpp
  Serving.cpp
  ValueGraph.cpp)

add_subdirectory(lowering)
