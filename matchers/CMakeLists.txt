tensorlife_add_library(tensorlife-matchers
  Library.cpp
  Operators.cpp
  Types.cpp)
