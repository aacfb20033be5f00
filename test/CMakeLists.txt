set(TORCH_DIR "$ENV{TORCH_DIR}" CACHE PATH
  "The libtorch that the tests parse: the folder with include/ and lib/")
set(TENSORLIFE_CUDA_INCLUDE_DIR "/usr/local/cuda/include" CACHE PATH
  "The folder with cuda_runtime_api.h")

set(torch_api_headers "${TORCH_DIR}/include/torch/csrc/api/include")
if(NOT EXISTS "${torch_api_headers}/torch/torch.h")
  message(FATAL_ERROR "TORCH_DIR='${TORCH_DIR}' holds no libtorch. Set it to "
    "the folder with include/ and lib/, or run scripts/test.")
endif()
if(NOT EXISTS "${TENSORLIFE_CUDA_INCLUDE_DIR}/cuda_runtime_api.h")
  message(FATAL_ERROR "The tests need the CUDA runtime's headers. Set "
    "TENSORLIFE_CUDA_INCLUDE_DIR, or run scripts/test.")
endif()

file(STRINGS "${torch_api_headers}/torch/version.h" torch_major
  REGEX "^#define TORCH_VERSION_MAJOR ")
string(REGEX MATCH "[0-9]+" torch_major "${torch_major}")
# Later releases of libtorch 2 keep the macro in another header.
if(NOT torch_major)
  set(torch_major 2)
endif()

# Clang rejects libtorch 1 in C++20.
if(torch_major EQUAL 1)
  set(torch_flags -std=c++17)
else()
  set(torch_flags -std=c++20)
endif()
foreach(folder IN ITEMS "${TORCH_DIR}/include" "${torch_api_headers}"
    "${TENSORLIFE_CUDA_INCLUDE_DIR}")
  # Naming a default folder again breaks the standard library's #include_next.
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    list(APPEND torch_flags -isystem "${folder}")
  endif()
endforeach()

# Parsing libtorch takes ten seconds, so it is done once for all tests.
function(precompile_torch variant)
  set(header "${CMAKE_CURRENT_SOURCE_DIR}/support/Torch.h")
  set(pch "${CMAKE_CURRENT_BINARY_DIR}/torch-${variant}.pch")
  set(clang "${LLVM_TOOLS_BINARY_DIR}/clang++")
  add_custom_command(OUTPUT "${pch}"
    COMMAND "${clang}" ${torch_flags} ${ARGN} -w -fpch-instantiate-templates
      -MD -MF "${pch}.d" -x c++-header "${header}" -o "${pch}"
    DEPENDS "${header}" "${clang}"
    DEPFILE "${pch}.d"
    COMMENT "Precompiling libtorch's headers, bodies ${variant}"
    VERBATIM)
  add_custom_target(tensorlife-torch-${variant} ALL DEPENDS "${pch}")
endfunction()
precompile_torch(parsed)
# Clang 19 has no such flag.
if(LLVM_VERSION_MAJOR GREATER_EQUAL 22)
  precompile_torch(skipped -Xclang -skip-function-bodies)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
# The tests' scratch files must not inherit the project's lint rules.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_subdirectory(unit)
add_subdirectory(runtime)
add_subdirectory(trainer)

# The checks never give some of the edits that --fix has to cope with.
add_executable(tensorlife-tools-unit-tests
  trainer/unit/ReplayTest.cpp
  tools/unit/CommandsTest.cpp
  tools/unit/FixApplierTest.cpp
  tools/unit/GuardedJoinTest.cpp
  tools/unit/IdentityTest.cpp
  tools/unit/StoreTest.cpp
  tools/unit/WorkersTest.cpp)
tensorlife_configure_target(tensorlife-tools-unit-tests)
find_package(GTest REQUIRED)
target_link_libraries(tensorlife-tools-unit-tests PRIVATE
  GTest::gtest_main tensorlife-project tensorlife-savings
  tensorlife-llvm-libraries)
