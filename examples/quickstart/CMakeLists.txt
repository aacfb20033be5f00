cmake_minimum_required(VERSION 3.20)
project(train CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# TORCH_DIR is the folder with libtorch's include/ and lib/. Its own CMake
# package would ask for a CUDA toolkit.
set(TORCH_DIR "$ENV{TORCH_DIR}" CACHE PATH "Where libtorch is")
find_path(TORCH_HEADERS ATen/ATen.h HINTS "${TORCH_DIR}/include" REQUIRED)
find_library(TORCH_LIBRARY torch_cpu HINTS "${TORCH_DIR}/lib" REQUIRED)
find_library(C10_LIBRARY c10 HINTS "${TORCH_DIR}/lib" REQUIRED)

# libtorch 2 needs C++20, in which Clang rejects libtorch 1.
file(STRINGS "${TORCH_HEADERS}/torch/csrc/api/include/torch/version.h" is_torch_1
  REGEX "TORCH_VERSION_MAJOR 1$")
if(is_torch_1)
  set(CMAKE_CXX_STANDARD 17)
else()
  set(CMAKE_CXX_STANDARD 20)
endif()

add_executable(train train.cpp)
target_include_directories(train SYSTEM PRIVATE
  "${TORCH_HEADERS}" "${TORCH_HEADERS}/torch/csrc/api/include")
target_link_libraries(train PRIVATE "${TORCH_LIBRARY}" "${C10_LIBRARY}")
