tensorlife_add_library(tensorlife-matchers
  Effects.cpp
  Library.cpp
  Lifetimes.cpp
  Operators.cpp
  Types.cpp)
