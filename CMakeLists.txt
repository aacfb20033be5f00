cmake_minimum_required(VERSION 3.20)

# LLVM's package configuration probes for its own dependencies in C.
project(tensorlife VERSION 0.1.0 LANGUAGES C CXX)

option(TENSORLIFE_ENABLE_CHECKER "Build the parts that need LLVM" ON)
option(TENSORLIFE_ENABLE_WERROR "Fail the build on a compiler warning" OFF)
option(TENSORLIFE_ENABLE_TESTS "Build the tests, which need libtorch" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# LLVM's libraries may be outside the loader's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_program(TENSORLIFE_CCACHE ccache)
if(TENSORLIFE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${TENSORLIFE_CCACHE}")
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

add_subdirectory(runtime)
add_subdirectory(tools/trace)
add_subdirectory(trainer)

if(TENSORLIFE_ENABLE_CHECKER)
  include(TensorlifeLLVM)
  include(AddTensorlife)

  # Each may use only the earlier ones that its CMakeLists.txt names.
  set(TENSORLIFE_CHECKER_FOLDERS
    support matchers ir frontend analysis repair checks report project)
  foreach(folder IN LISTS TENSORLIFE_CHECKER_FOLDERS)
    add_subdirectory(${folder})
  endforeach()

  add_subdirectory(frontend/python)

  add_subdirectory(tools/tensorlife)
  add_subdirectory(tools/tensorlife-tidy)
  add_subdirectory(tools/tensorlife-clangd)
elseif(TENSORLIFE_ENABLE_TESTS)
  message(FATAL_ERROR "The tests need TENSORLIFE_ENABLE_CHECKER to be on.")
elseif(NOT TARGET tensorlife-trace)
  message(FATAL_ERROR "With neither the checker nor 'run' and 'report', there "
    "is no program to build. Install libdw-dev and nlohmann-json3-dev.")
endif()

add_subdirectory(packaging)

if(TENSORLIFE_ENABLE_TESTS)
  add_subdirectory(test)
endif()
