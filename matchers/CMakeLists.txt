tensorlife_add_library(tensorlife-matchers
  USES clang
  SOURCES
    Allocators.cpp
    Effects.cpp
    Library.cpp
    Lifetimes.cpp
    Lookup.cpp
    Operators.cpp
    Types.cpp)
