cmake_minimum_required(VERSION 3.20)
project(train CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# TORCH_DIR is the folder with libtorch's include/ and lib/. Its own CMake
# package would ask for a CUDA toolkit.
set(TORCH_DIR "$ENV{TORCH_DIR}" CACHE PATH "Where libtorch is")
find_path(TORCH_HEADERS ATen/ATen.h HINTS "${TORCH_DIR}/include" REQUIRED)
find_library(TORCH_LIBRARY torch_cpu HINTS "${TORCH_DIR}/lib" REQUIRED)
find_library(C10_LIBRARY c10 HINTS "${TORCH_DIR}/lib" REQUIRED)

add_executable(train train.cpp)
target_compile_options(train PRIVATE -std=c++17)
target_include_directories(train SYSTEM PRIVATE
  "${TORCH_HEADERS}" "${TORCH_HEADERS}/torch/csrc/api/include")
target_link_libraries(train PRIVATE "${TORCH_LIBRARY}" "${C10_LIBRARY}")
