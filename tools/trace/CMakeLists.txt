# Nothing here uses LLVM. Without these two libraries, the tensorlife command is
# built with 'check' alone.
find_path(TENSORLIFE_LIBDW_INCLUDE_DIR elfutils/libdw.h)
find_library(TENSORLIFE_LIBDW dw)
find_library(TENSORLIFE_LIBELF elf)
find_package(nlohmann_json 3.9 QUIET)
if(NOT TENSORLIFE_LIBDW_INCLUDE_DIR OR NOT TENSORLIFE_LIBDW
    OR NOT TENSORLIFE_LIBELF OR NOT nlohmann_json_FOUND)
  message(WARNING "Building without 'tensorlife run' and 'tensorlife report'. "
    "Install libdw-dev and nlohmann-json3-dev to get them.")
  return()
endif()

function(tensorlife_configure_trace_target target)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -Wall -Wextra -fno-exceptions
    $<$<BOOL:${TENSORLIFE_ENABLE_WERROR}>:-Werror>)
endfunction()

# Reads traces, and leads from their stacks to source lines.
add_library(tensorlife-trace-reader STATIC
  Binary.cpp
  Libraries.cpp
  MergeSites.cpp
  SourceFrame.cpp
  Support.cpp
  Symbolizer.cpp
  Trace.cpp
  TraceReader.cpp)
tensorlife_configure_trace_target(tensorlife-trace-reader)
target_include_directories(tensorlife-trace-reader SYSTEM PRIVATE
  "${TENSORLIFE_LIBDW_INCLUDE_DIR}")
target_link_libraries(tensorlife-trace-reader PRIVATE
  "${TENSORLIFE_LIBDW}" "${TENSORLIFE_LIBELF}")

# The findings, their formats, and the two commands.
add_library(tensorlife-trace-report STATIC
  commands/Child.cpp
  commands/Compare.cpp
  commands/Exports.cpp
  commands/Follow.cpp
  commands/LocalSocket.cpp
  commands/ReportCommand.cpp
  commands/Request.cpp
  commands/RunCommand.cpp
  commands/RunTraces.cpp
  commands/Screen.cpp
  compare/Comparison.cpp
  compare/ComparisonText.cpp
  compare/Pairing.cpp
  compare/Profile.cpp
  findings/Advice.cpp
  findings/Causes.cpp
  findings/Faults.cpp
  findings/Growth.cpp
  findings/Holders.cpp
  findings/KeptNodes.cpp
  findings/LateFrees.cpp
  findings/Lines.cpp
  findings/Peaks.cpp
  findings/PoolSummary.cpp
  findings/Replacement.cpp
  findings/Report.cpp
  findings/Roles.cpp
  findings/Steps.cpp
  findings/SummedLosses.cpp
  findings/Suppressions.cpp
  findings/Trend.cpp
  findings/Usage.cpp
  findings/Waste.cpp
  findings/Workspaces.cpp
  formats/Json.cpp
  formats/LiveView.cpp
  formats/Snapshot.cpp
  formats/Table.cpp
  formats/Text.cpp
  formats/Timeline.cpp
  formats/Wording.cpp
  page/Course.cpp
  page/Excerpt.cpp
  page/Page.cpp
  page/PageData.cpp
  page/StackTable.cpp)
tensorlife_configure_trace_target(tensorlife-trace-report)
include(page/EmbedPage.cmake)
tensorlife_embed_page("${CMAKE_CURRENT_SOURCE_DIR}/page" PageParts.inc)
target_include_directories(tensorlife-trace-report PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(tensorlife-trace-report
  PUBLIC tensorlife-trace-reader
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(tensorlife-trace commands/Main.cpp)
tensorlife_configure_trace_target(tensorlife-trace)
target_compile_definitions(tensorlife-trace PRIVATE
  TENSORLIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorlife-trace PRIVATE tensorlife-trace-report)
add_dependencies(tensorlife-trace tensorlife-rt)
