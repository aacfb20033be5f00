tensorlife_add_library(tensorlife-ir
  USES support matchers
  SOURCES
    Builder.cpp
    Linker.cpp
    Printer.cpp
    Program.cpp
    Serialization.cpp
    UnseenCode.cpp
    Weight.cpp
    WeightMembers.cpp)
