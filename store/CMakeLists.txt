# Stored facts are good only for the code that made them. Hashing that code
# gives the plugin and the command one identity, the same on every machine.
set(identity_source "${CMAKE_CURRENT_BINARY_DIR}/BuildIdentity.cpp")
set(identity_script "${PROJECT_SOURCE_DIR}/cmake/WriteBuildIdentity.cmake")
set(patterns)
foreach(folder IN ITEMS analysis checks matchers store tools/tensorlife)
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

tensorlife_add_library(tensorlife-store
  Cache.cpp
  CodeWords.cpp
  Digest.cpp
  Disk.cpp
  Focus.cpp
  Join.cpp
  OptionNames.cpp
  Record.cpp
  SkippedBodies.cpp
  StoredProject.cpp
  UnitFacts.cpp
  UnitRecorder.cpp
  UnparsedCallers.cpp
  "${identity_source}")
