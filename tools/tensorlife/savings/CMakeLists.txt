if(TARGET tensorlife-trace-report)
  add_library(tensorlife-savings STATIC
    Repairs.cpp
    Replay.cpp
    Savings.cpp
    Sharing.cpp
    SiteIndex.cpp)
  target_link_libraries(tensorlife-savings PRIVATE tensorlife-trace-report)
else()
  add_library(tensorlife-savings STATIC NoTraces.cpp)
endif()
tensorlife_configure_target(tensorlife-savings)
target_compile_options(tensorlife-savings PRIVATE -fno-exceptions)
target_link_libraries(tensorlife-savings PRIVATE tensorlife-llvm-libraries)
