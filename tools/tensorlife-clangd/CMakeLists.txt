# The imported target of clangd's main() wants gRPC, so archives go by path.
set(clangd_main "${LLVM_LIBRARY_DIR}/libclangdMain.a")
if(NOT EXISTS "${clangd_main}")
  message(WARNING "Building without tensorlife-clangd, because "
    "${clangd_main} is missing.")
  return()
endif()

# Which of these exist depends on the version of LLVM.
set(patterns Daemon dSupport IncludeCleaner Pseudo* Query
  Tidy TidyUtils Tidy*Module)
list(TRANSFORM patterns REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
file(GLOB clangd_archives ${patterns})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Hooks.cpp)
file(READ Hooks.cpp hooks)
string(REGEX MATCHALL "TENSORLIFE_WRAP\\([^;#]*\"_Z[A-Za-z0-9_]+" wraps "${hooks}")
list(TRANSFORM wraps REPLACE "^[^\"]*\"" "LINKER:--wrap=")

add_executable(tensorlife-clangd
  EditorFindings.cpp
  Hooks.cpp
  Main.cpp
  Preamble.cpp)
tensorlife_configure_target(tensorlife-clangd)
target_compile_options(tensorlife-clangd PRIVATE -fno-exceptions)
target_compile_definitions(tensorlife-clangd PRIVATE
  TENSORLIFE_VERSION="${PROJECT_VERSION}")
target_link_options(tensorlife-clangd PRIVATE ${wraps} LINKER:--gc-sections)
find_package(Threads REQUIRED)
# Nothing refers to the entries that register clangd's refactorings.
target_link_libraries(tensorlife-clangd PRIVATE
  "${clangd_main}"
  -Wl,--whole-archive "${LLVM_LIBRARY_DIR}/libclangDaemonTweaks.a"
  -Wl,--no-whole-archive
  -Wl,--start-group ${clangd_archives} -Wl,--end-group
  tensorlife-tidy-module tensorlife-llvm-libraries Threads::Threads)

# Findings link to their pages, in the build folder as in an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/tensorlife")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/docs"
  "${PROJECT_BINARY_DIR}/share/tensorlife/docs" SYMBOLIC)
