tensorlife_add_library(tensorlife-ir
  USES support matchers
  SOURCES
    Builder.cpp
    Linker.cpp
    Program.cpp
    Serialization.cpp)
