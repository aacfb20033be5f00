foreach(header IN ITEMS omp.h texture_fetch_functions.h)
  configure_file("include/${header}"
    "${PROJECT_BINARY_DIR}/share/tensorlife/include/${header}" COPYONLY)
endforeach()

add_executable(tensorlife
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
tensorlife_configure_target(tensorlife)
target_compile_options(tensorlife PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife PRIVATE
  TENSORLIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorlife PRIVATE
  tensorlife-project tensorlife-savings tensorlife-llvm-libraries)
if(TARGET tensorlife-trace-report)
  target_compile_definitions(tensorlife PRIVATE TENSORLIFE_HAS_TRACE_COMMANDS)
  target_link_libraries(tensorlife PRIVATE tensorlife-trace-report)
  add_dependencies(tensorlife tensorlife-rt)
endif()
