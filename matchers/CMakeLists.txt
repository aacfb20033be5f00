tensorlife_add_library(tensorlife-matchers
  Effects.cpp
  Library.cpp
  Lifetimes.cpp
  Lookup.cpp
  Operators.cpp
  Types.cpp)
