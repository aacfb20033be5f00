find_path(TENSORLIFE_TOML_INCLUDE_DIR toml++/toml.h)
if(NOT TENSORLIFE_TOML_INCLUDE_DIR)
  message(FATAL_ERROR "toml++ was not found. Install libtomlplusplus-dev.")
endif()

tensorlife_add_library(tensorlife-project
  USES clang support matchers ir frontend analysis checks report
  SOURCES
    Configuration.cpp
    CopiedDatabase.cpp
    Coverage.cpp
    Exclusions.cpp
    FactsFile.cpp
    Inquiry.cpp
    NearbyDatabases.cpp
    Project.cpp
    Selection.cpp
    StoredProject.cpp
    ToolTable.cpp
    UnknownNames.cpp
    cxx/Extraction.cpp
    cxx/Selection.cpp
    cxx/Translation.cpp
    delivery/Delivery.cpp
    delivery/Outcome.cpp
    delivery/Reporter.cpp
    fixes/EditedText.cpp
    fixes/FixApplier.cpp
    fixes/FixRounds.cpp
    fixes/Formatting.cpp
    fixes/Recheck.cpp
    fixes/Suppression.cpp
    fixes/Territory.cpp
    join/Focus.cpp
    join/GuardedJoin.cpp
    join/Join.cpp
    join/ProjectJoin.cpp
    python/PythonFiles.cpp
    since/Change.cpp
    since/OldFindings.cpp
    since/OldTree.cpp)
target_link_libraries(tensorlife-project PUBLIC tensorlife-python)

# Its package would link a shared library that throws, so only its headers count.
target_include_directories(tensorlife-project
  SYSTEM PRIVATE "${TENSORLIFE_TOML_INCLUDE_DIR}")
tensorlife_install_licence(tomlplusplus
  "${TENSORLIFE_TOML_INCLUDE_DIR}/../share/doc/libtomlplusplus-dev/copyright")
