tensorlife_add_library(tensorlife-repair
  USES support ir analysis
  SOURCES
    Clone.cpp
    CxxEdits.cpp
    Detach.cpp
    EarlierFree.cpp
    EntryCopy.cpp
    Guard.cpp
    OtherBuilds.cpp
    PythonEdits.cpp
    Release.cpp
    Speller.cpp)
