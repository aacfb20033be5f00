# The checks' pages are built in, so that every installed form has them.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/checks/*.md")
set(embed_script "${PROJECT_SOURCE_DIR}/cmake/EmbedCheckPages.cmake")
add_custom_command(OUTPUT CheckPages.inc
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=CheckPages.inc "-DPAGES=${pages}"
    -P "${embed_script}"
  DEPENDS ${pages} "${embed_script}"
  VERBATIM)
set_source_files_properties(report/CheckPages.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")

# Apart from Main.cpp, so that the unit tests can link it.
add_library(tensorlife-command STATIC
  CheckCommand.cpp
  Configuration.cpp
  Extraction.cpp
  FactsFile.cpp
  FixApplier.cpp
  Outcome.cpp
  Project.cpp
  ProjectJoin.cpp
  Reporter.cpp
  Selection.cpp
  SharedHeaders.cpp
  TextFile.cpp
  Translation.cpp
  Workers.cpp
  commands/ClangCommand.cpp
  commands/Compilation.cpp
  commands/Database.cpp
  commands/Nvcc.cpp
  parse/Frontend.cpp
  parse/HeaderLayer.cpp
  parse/LibraryOptions.cpp
  parse/MacroWatcher.cpp
  parse/Parse.cpp
  parse/RecordingFileSystem.cpp
  parse/SharingGuard.cpp
  parse/Survey.cpp
  report/CheckPages.cpp
  CheckPages.inc)
tensorlife_configure_target(tensorlife-command)
target_compile_options(tensorlife-command PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife-command PRIVATE
  TENSORLIFE_CLANG_RESOURCE_DIR="${TENSORLIFE_CLANG_RESOURCE_DIR}")
target_link_libraries(tensorlife-command PUBLIC tensorlife-llvm-libraries)

foreach(header IN ITEMS omp.h texture_fetch_functions.h)
  configure_file("include/${header}"
    "${PROJECT_BINARY_DIR}/share/tensorlife/include/${header}" COPYONLY)
endforeach()

add_executable(tensorlife
  Main.cpp)
tensorlife_configure_target(tensorlife)
target_compile_options(tensorlife PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife PRIVATE
  TENSORLIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorlife PRIVATE ${TENSORLIFE_ENGINE} tensorlife-command)
if(TARGET tensorlife-trace-report)
  target_compile_definitions(tensorlife PRIVATE TENSORLIFE_HAS_TRACE_COMMANDS)
  target_link_libraries(tensorlife PRIVATE tensorlife-trace-report)
  add_dependencies(tensorlife tensorlife-rt)
endif()

add_subdirectory(savings)
target_link_libraries(tensorlife-command PUBLIC tensorlife-savings)
