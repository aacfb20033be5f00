# The checks' pages are built in, so that every installed form has them.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/checks/*.md")
set(embed_script "${PROJECT_SOURCE_DIR}/cmake/EmbedCheckPages.cmake")
add_custom_command(OUTPUT CheckPages.inc
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=CheckPages.inc "-DPAGES=${pages}"
    -P "${embed_script}"
  DEPENDS ${pages} "${embed_script}"
  VERBATIM)
set_source_files_properties(CheckPages.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
set_source_files_properties(Sarif.cpp PROPERTIES
  COMPILE_DEFINITIONS TENSORLIFE_VERSION="${PROJECT_VERSION}")

tensorlife_add_library(tensorlife-report
  USES clang support ir tools/trace
  SOURCES
    Baseline.cpp
    CheckPages.cpp
    GitHub.cpp
    GitLab.cpp
    Identity.cpp
    JobSummary.cpp
    Json.cpp
    LineHashes.cpp
    Results.cpp
    Sarif.cpp
    Terminal.cpp
    CheckPages.inc)

# Only the command reads traces, and the plugin must not need their libraries.
if(TARGET tensorlife-trace-report)
  add_library(tensorlife-savings STATIC
    savings/Repairs.cpp
    savings/Replay.cpp
    savings/Savings.cpp
    savings/Sharing.cpp
    savings/SiteIndex.cpp)
  target_link_libraries(tensorlife-savings PRIVATE tensorlife-trace-report)
else()
  # The wording of counts and sizes needs none of the reader's libraries.
  add_library(tensorlife-savings STATIC
    savings/NoTraces.cpp
    ../tools/trace/Support.cpp)
endif()
tensorlife_configure_library(tensorlife-savings)
target_link_libraries(tensorlife-savings PUBLIC tensorlife-report)
