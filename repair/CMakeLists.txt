tensorlife_add_library(tensorlife-repair
  Clone.cpp
  Detach.cpp
  EarlierFree.cpp
  EntryCopy.cpp
  Guard.cpp
  OtherBuilds.cpp
  Release.cpp)
