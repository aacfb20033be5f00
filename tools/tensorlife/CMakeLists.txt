add_executable(tensorlife
  CheckCommand.cpp
  Compilations.cpp
  Configuration.cpp
  FixApplier.cpp
  Main.cpp
  SourceSnapshots.cpp
  TextFile.cpp)
tensorlife_configure_target(tensorlife)
target_compile_options(tensorlife PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife PRIVATE
  TENSORLIFE_VERSION="${PROJECT_VERSION}"
  TENSORLIFE_CLANG_RESOURCE_DIR="${TENSORLIFE_CLANG_RESOURCE_DIR}")
target_link_libraries(tensorlife PRIVATE
  ${TENSORLIFE_ENGINE} tensorlife-llvm-libraries)
