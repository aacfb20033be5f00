set(TORCH_DIR "$ENV{TORCH_DIR}" CACHE PATH
  "libtorch: the folder with include/ and lib/. The default is Debian's.")
set(torch_root "${TORCH_DIR}")
if(NOT torch_root)
  set(torch_root /usr)
endif()
set(torch_api "${torch_root}/include/torch/csrc/api/include")
set(torch_lib "${torch_root}/lib")
if(NOT EXISTS "${torch_lib}/libc10.so")
  string(APPEND torch_lib "/${CMAKE_LIBRARY_ARCHITECTURE}")
endif()
if(NOT EXISTS "${torch_api}/torch/torch.h" OR NOT EXISTS "${torch_lib}/libc10.so")
  message(STATUS "No libtorch in ${torch_root}, so no reference-trainer. "
    "Set TORCH_DIR or install libtorch-dev to get it.")
  return()
endif()

set(plain_sources Checkpoints.cpp Files.cpp Main.cpp Options.cpp Processes.cpp)
add_executable(reference-trainer
  Model.cpp
  Optimizer.cpp
  Pipeline.cpp
  Trainer.cpp)
target_include_directories(reference-trainer SYSTEM PRIVATE
  "${torch_root}/include" "${torch_api}")
target_link_libraries(reference-trainer PRIVATE
  tensorlife-marks "${torch_lib}/libtorch_cpu.so" "${torch_lib}/libc10.so")
target_link_options(reference-trainer PRIVATE LINKER:--allow-shlib-undefined)
# -g1 lets 'tensorlife run' name lines. The time goes into libtorch, so more
# than -O1 would only slow the build down.
target_compile_options(reference-trainer PRIVATE -O1 -g1 -Wall -Wextra
  $<$<BOOL:${TENSORLIFE_ENABLE_WERROR}>:-Werror>)
target_precompile_headers(reference-trainer PRIVATE Torch.h)

# libtorch 2 needs C++20, in which Clang rejects libtorch 1.
file(STRINGS "${torch_api}/torch/version.h" is_torch_1
  REGEX "^#define TORCH_VERSION_MAJOR 1$")
if(NOT is_torch_1)
  set_target_properties(reference-trainer PROPERTIES
    CXX_STANDARD 20 CXX_SCAN_FOR_MODULES OFF)
endif()

# libtorch has Gloo's code, but not the headers that its own ones include. It
# only keeps pointers to their types, so those of any version do.
find_path(TENSORLIFE_GLOO_INCLUDE_DIR gloo/rendezvous/store.h
  HINTS "${torch_root}/include")
if(TENSORLIFE_GLOO_INCLUDE_DIR)
  target_include_directories(reference-trainer SYSTEM PRIVATE
    "${TENSORLIFE_GLOO_INCLUDE_DIR}")
  target_compile_definitions(reference-trainer PRIVATE USE_C10D_GLOO)
else()
  message(STATUS "reference-trainer will have no --stages: no libgloo-dev")
endif()

find_package(Python3 3.10 QUIET COMPONENTS Development.Embed)
if(Python3_FOUND)
  list(APPEND plain_sources Hook.cpp)
  target_link_libraries(reference-trainer PRIVATE Python3::Python)
else()
  list(APPEND plain_sources NoHook.cpp)
  message(STATUS "reference-trainer will have no --hook: no python3-dev")
endif()

target_sources(reference-trainer PRIVATE ${plain_sources})
set_source_files_properties(${plain_sources} PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON)
