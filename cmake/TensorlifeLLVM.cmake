# Finds LLVM, Clang and clang-tidy, and defines three interface targets:
#
#   tensorlife-llvm-headers    to compile against them
#   tensorlife-llvm-libraries  to link a program that runs clang-tidy checks
#   tensorlife-llvm-archives   to link one that parses no C++, statically

set(TENSORLIFE_LLVM_VERSION 22 CACHE STRING
  "The major version of LLVM to look for when LLVM_DIR is not set")

# LLVM_DIR stays out of the cache unless the user sets it, so that a change of
# TENSORLIFE_LLVM_VERSION takes effect in an existing build folder.
if(LLVM_DIR)
  find_package(LLVM REQUIRED CONFIG)
else()
  # LLVM's version file wants the minor version too, which is 1 in releases.
  find_package(LLVM ${TENSORLIFE_LLVM_VERSION}.1 QUIET CONFIG
    HINTS "/usr/lib/llvm-${TENSORLIFE_LLVM_VERSION}/lib/cmake/llvm")
  unset(LLVM_DIR CACHE)
  if(NOT LLVM_FOUND)
    message(FATAL_ERROR
      "LLVM ${TENSORLIFE_LLVM_VERSION} was not found. Install "
      "llvm-${TENSORLIFE_LLVM_VERSION}-dev, or set LLVM_DIR to the folder "
      "that holds LLVMConfig.cmake.")
  endif()
endif()
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR
    "tensorlife needs LLVM 19 or later, and found ${LLVM_PACKAGE_VERSION}.")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} in ${LLVM_INSTALL_PREFIX}")

# Clang's own CMake package insists that every Clang tool is installed, so its
# two libraries are taken by path.
set(clang_tidy_library "${LLVM_LIBRARY_DIR}/libclangTidy.a")
set(clang_library "${LLVM_LIBRARY_DIR}/libclang-cpp.so")
set(clang_headers "${LLVM_INSTALL_PREFIX}/include")
set(TENSORLIFE_CLANG_RESOURCE_DIR
  "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
foreach(file IN ITEMS "${clang_tidy_library}" "${clang_library}"
    "${clang_headers}/clang-tidy/ClangTidyCheck.h"
    "${TENSORLIFE_CLANG_RESOURCE_DIR}/include/stddef.h")
  if(NOT EXISTS "${file}")
    message(FATAL_ERROR
      "${file} is missing. Install libclang-${LLVM_VERSION_MAJOR}-dev and "
      "libclang-cpp${LLVM_VERSION_MAJOR}-dev.")
  endif()
endforeach()

separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
add_library(tensorlife-llvm-headers INTERFACE)
target_include_directories(tensorlife-llvm-headers SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} "${clang_headers}")
target_compile_options(tensorlife-llvm-headers INTERFACE
  ${llvm_definitions} $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)

add_library(tensorlife-llvm-libraries INTERFACE)
target_link_libraries(tensorlife-llvm-libraries INTERFACE
  "${clang_tidy_library}" "${clang_library}" LLVM)

# clang-tidy's configuration, NOLINT and diagnostics, and what those are built
# on. They refer to Clang's driver and parser only from sections that nothing
# reaches, so the link fails if a program comes to need those.
set(archives
  clangTidy clangFrontend clangFormat clangTooling clangToolingCore
  clangToolingInclusions clangEdit clangRewrite clangLex clangBasic
  LLVMTargetParser LLVMSupport LLVMDemangle)
list(TRANSFORM archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/lib\\0.a")
find_package(Threads REQUIRED)
add_library(tensorlife-llvm-archives INTERFACE)
target_link_libraries(tensorlife-llvm-archives INTERFACE
  -Wl,--start-group ${archives} -Wl,--end-group
  $<TARGET_NAME_IF_EXISTS:ZLIB::ZLIB> Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tensorlife-llvm-archives INTERFACE LINKER:--gc-sections)
