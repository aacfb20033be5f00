foreach(header IN ITEMS omp.h texture_fetch_functions.h)
  configure_file("include/${header}"
    "${PROJECT_BINARY_DIR}/share/tensorlife/include/${header}" COPYONLY)
endforeach()

add_library(tensorlife-command OBJECT
  CheckCommand.cpp
  Main.cpp
  Timings.cpp
  Watch.cpp
  server/Background.cpp
  server/Connection.cpp
  server/Diagnostics.cpp
  server/OpenProject.cpp
  server/Preview.cpp
  server/Server.cpp
  server/StandIn.cpp
  server/Workspace.cpp)
tensorlife_configure_target(tensorlife-command)
target_compile_options(tensorlife-command PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife-command PRIVATE
  TENSORLIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorlife-command PUBLIC
  tensorlife-project tensorlife-savings)
if(TARGET tensorlife-trace-report)
  target_compile_definitions(tensorlife-command PRIVATE
    TENSORLIFE_HAS_TRACE_COMMANDS)
  target_link_libraries(tensorlife-command PUBLIC tensorlife-trace-report)
endif()

add_executable(tensorlife)
target_link_libraries(tensorlife PRIVATE
  tensorlife-command tensorlife-llvm-libraries)
if(TARGET tensorlife-trace-report)
  # `run` preloads the shim. An object library would not pass this on.
  add_dependencies(tensorlife tensorlife-rt)
endif()

# The same objects, for Python alone. What NoCxx.cpp defines, the linker no
# longer takes from the project's archive.
add_executable(tensorlife-small EXCLUDE_FROM_ALL
  "${PROJECT_SOURCE_DIR}/project/cxx/NoCxx.cpp" OldGlibc.cpp)
tensorlife_configure_target(tensorlife-small)
target_compile_options(tensorlife-small PRIVATE -fno-exceptions)
target_link_libraries(tensorlife-small PRIVATE
  tensorlife-command tensorlife-llvm-archives)
# LLVM's thread pool would otherwise need a later libstdc++ than the shim does.
target_link_options(tensorlife-small PRIVATE -static-libstdc++)
