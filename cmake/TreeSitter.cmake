# Defines tensorlife-tree-sitter: tree-sitter's runtime with its grammar of
# Python. Debian's is too old, so both come from their source packages on PyPI.
# To build with no network, put those into TENSORLIFE_DOWNLOAD_DIR.

set(TENSORLIFE_DOWNLOAD_DIR "${PROJECT_BINARY_DIR}/downloads" CACHE PATH
  "Where the source packages of tree-sitter are, or are to go")

# Unpacks a source package, and sets RESULT to its folder.
function(tensorlife_unpack name version checksum result)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}-${version}")
  set(archive "${TENSORLIFE_DOWNLOAD_DIR}/${name}-${version}.tar.gz")
  set(${result} "${folder}" PARENT_SCOPE)
  if(EXISTS "${folder}")
    return()
  endif()
  if(NOT EXISTS "${archive}")
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    execute_process(
      COMMAND "${Python3_EXECUTABLE}" -m pip download --quiet --no-deps
        --disable-pip-version-check --no-binary ${name}
        --dest "${TENSORLIFE_DOWNLOAD_DIR}" ${name}==${version}
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  file(SHA256 "${archive}" found)
  if(NOT found STREQUAL checksum)
    message(FATAL_ERROR "${archive} is not the published file. Delete it.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}"
    DESTINATION "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

tensorlife_unpack(tree-sitter 0.24.0
  abd95af65ca2f4f7eca356343391ed669e764f37748b5352946f00f7fc78e734 runtime)
# Later source packages of the grammar lack its scanner, and later runtimes lack
# the headers that this one was generated for.
tensorlife_unpack(tree_sitter_python 0.23.6
  354bfa0a2f9217431764a631516f85173e9711af2c13dbd796a8815acfe505d9 grammar)
set(core "${runtime}/tree_sitter/core/lib")

# The grammar includes the runtime's headers as <tree_sitter/NAME>.
file(COPY "${core}/src/alloc.h" "${core}/src/array.h" "${core}/src/parser.h"
  DESTINATION "${grammar}/src/tree_sitter")

add_library(tensorlife-tree-sitter STATIC
  "${core}/src/lib.c" "${grammar}/src/parser.c" "${grammar}/src/scanner.c")
target_include_directories(tensorlife-tree-sitter
  SYSTEM PUBLIC "${core}/include" PRIVATE "${core}/src")
target_compile_definitions(tensorlife-tree-sitter PRIVATE
  _DEFAULT_SOURCE TREE_SITTER_HIDE_SYMBOLS)
target_compile_options(tensorlife-tree-sitter PRIVATE -w)
set_target_properties(tensorlife-tree-sitter PROPERTIES
  C_STANDARD 11 POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
  EXPORT_COMPILE_COMMANDS OFF)

tensorlife_install_licence(tree-sitter "${runtime}/LICENSE")
tensorlife_install_licence(tree-sitter-icu "${core}/src/unicode/LICENSE")
tensorlife_install_licence(tree-sitter-python "${grammar}/LICENSE")
