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
set_source_files_properties(report/Sarif.cpp PROPERTIES
  COMPILE_DEFINITIONS TENSORLIFE_VERSION="${PROJECT_VERSION}")

# Apart from Main.cpp, so that the unit tests can link it.
add_library(tensorlife-command STATIC
  CheckCommand.cpp
  Configuration.cpp
  Delivery.cpp
  Extraction.cpp
  FactsFile.cpp
  GuardedJoin.cpp
  Outcome.cpp
  OutputFile.cpp
  Project.cpp
  ProjectJoin.cpp
  Reporter.cpp
  Selection.cpp
  SharedHeaders.cpp
  TextFile.cpp
  Translation.cpp
  UnknownNames.cpp
  Workers.cpp
  commands/ClangCommand.cpp
  commands/Compilation.cpp
  commands/CompileSteps.cpp
  commands/CopiedDatabase.cpp
  commands/Database.cpp
  commands/Installation.cpp
  commands/NearbyDatabases.cpp
  commands/Nvcc.cpp
  commands/NvccMacros.cpp
  fixes/EditedText.cpp
  fixes/FixApplier.cpp
  fixes/FixRounds.cpp
  fixes/Recheck.cpp
  fixes/Rewrite.cpp
  fixes/Territory.cpp
  nobuild/Coverage.cpp
  nobuild/Directives.cpp
  nobuild/Guess.cpp
  nobuild/Libraries.cpp
  nobuild/SourceTree.cpp
  parse/Frontend.cpp
  parse/HeaderLayer.cpp
  parse/LibraryOptions.cpp
  parse/MacroWatcher.cpp
  parse/Parse.cpp
  parse/RecordingFileSystem.cpp
  parse/SharingGuard.cpp
  parse/Survey.cpp
  report/Baseline.cpp
  report/CheckPages.cpp
  report/GitHub.cpp
  report/GitLab.cpp
  report/Identity.cpp
  report/Json.cpp
  report/Paths.cpp
  report/Results.cpp
  report/Sarif.cpp
  report/SourceTexts.cpp
  since/Change.cpp
  since/OldFindings.cpp
  since/OldTree.cpp
  standins/Entity.cpp
  standins/Macros.cpp
  standins/StandIns.cpp
  standins/Uses.cpp
  standins/Words.cpp
  CheckPages.inc)
tensorlife_configure_target(tensorlife-command)
target_compile_options(tensorlife-command PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife-command PRIVATE
  TENSORLIFE_CLANG_RESOURCE_DIR="${TENSORLIFE_CLANG_RESOURCE_DIR}")
target_link_libraries(tensorlife-command PUBLIC tensorlife-llvm-libraries)

if(TARGET tensorlife-trace-reader)
  target_link_libraries(tensorlife-command PRIVATE tensorlife-trace-reader)
else()
  # The wording of counts and sizes needs none of the reader's libraries.
  target_sources(tensorlife-command PRIVATE ../trace/Support.cpp)
endif()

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
