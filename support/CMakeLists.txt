# Stored facts are good only for the code that made them. Hashing that code
# gives the plugin and the command one identity, the same on every machine.
set(identity_source "${CMAKE_CURRENT_BINARY_DIR}/BuildIdentity.cpp")
set(identity_script "${PROJECT_SOURCE_DIR}/cmake/WriteBuildIdentity.cmake")
set(patterns)
foreach(folder IN LISTS TENSORLIFE_CHECKER_FOLDERS)
  foreach(extension IN ITEMS cpp h inc)
    list(APPEND patterns "${PROJECT_SOURCE_DIR}/${folder}/*.${extension}")
  endforeach()
endforeach()
file(GLOB_RECURSE identified_sources CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT "${identity_source}"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${identity_source}"
    "-DLLVM=${LLVM_PACKAGE_VERSION}" "-DSOURCES=${identified_sources}"
    -P "${identity_script}"
  DEPENDS ${identified_sources} "${identity_script}"
  COMMENT "Hashing the sources for the cache's keys"
  VERBATIM)

tensorlife_add_library(tensorlife-support
  SOURCES
    Cache.cpp
    Components.cpp
    Digest.cpp
    Disk.cpp
    Fork.cpp
    Git.cpp
    Installation.cpp
    OutputFile.cpp
    Paths.cpp
    Record.cpp
    Rewrite.cpp
    SourceTexts.cpp
    TextFile.cpp
    Workers.cpp
    "${identity_source}")
target_compile_definitions(tensorlife-support PRIVATE
  TENSORLIFE_CLANG_RESOURCE_DIR="${TENSORLIFE_CLANG_RESOURCE_DIR}")
