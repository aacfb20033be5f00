if(NOT TARGET tensorlife-trace)
  message(FATAL_ERROR "The tests need libdw-dev and nlohmann-json3-dev.")
endif()

set(output "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${output}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${output}")
set(shim "${PROJECT_SOURCE_DIR}/runtime/shim")
set(torch_link "-L${TORCH_DIR}/lib" "-Wl,-rpath,${TORCH_DIR}/lib"
  -Wl,--allow-shlib-undefined -ltorch_cpu -lc10)

function(configure_test_target target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE
    "${TENSORLIFE_CUDA_INCLUDE_DIR}")
  target_compile_options(${target} PRIVATE -O1 -Wall -Wextra
    $<$<BOOL:${TENSORLIFE_ENABLE_WERROR}>:-Werror>)
endfunction()

add_library(fake-driver SHARED support/FakeDriver.cpp)
set_target_properties(fake-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_library(fake-runtime SHARED support/FakeRuntime.cpp support/FakeLibraries.cpp)
set_target_properties(fake-runtime PROPERTIES OUTPUT_NAME cudart-fake)
# As in the real one, its functions call each other directly.
target_link_options(fake-runtime PRIVATE LINKER:-Bsymbolic)
add_library(fake-runtime-static STATIC support/FakeRuntime.cpp)
set_target_properties(fake-runtime-static PROPERTIES
  OUTPUT_NAME cudart-fake-static POSITION_INDEPENDENT_CODE ON)

add_library(reads MODULE support/Reads.cpp)
target_link_libraries(reads PRIVATE tensorlife-marks)

find_package(GTest REQUIRED)
add_executable(runtime-unit-tests
  unit/CompareTest.cpp
  unit/ReaderTest.cpp
  unit/ShimTest.cpp
  unit/TextTest.cpp
  unit/UsageTest.cpp
  "${shim}/FrameRule.cpp"
  "${shim}/Ledger.cpp"
  "${shim}/Loader.cpp"
  "${shim}/TraceFile.cpp"
  "${shim}/Unwinder.cpp"
  "${shim}/UseLog.cpp")
target_link_libraries(runtime-unit-tests PRIVATE
  GTest::gtest_main tensorlife-trace-report)

foreach(target IN ITEMS fake-driver fake-runtime fake-runtime-static reads
    runtime-unit-tests)
  configure_test_target(${target})
endforeach()

# The programs under test hold bugs on purpose, so they stay out of the
# compilation database. This one shares the checks' precompiled header.
set(pch "${PROJECT_BINARY_DIR}/test/torch-parsed.pch")
set(marks "${PROJECT_SOURCE_DIR}/runtime/include")
add_custom_command(OUTPUT tensors
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/clang++" ${torch_flags} -include-pch "${pch}"
    -gline-tables-only -w "-I${marks}" "${CMAKE_CURRENT_SOURCE_DIR}/Inputs/tensors.cpp"
    -o tensors ${torch_link}
  DEPENDS Inputs/tensors.cpp "${pch}" tensorlife-torch-parsed
    "${marks}/tensorlife/marks.h" "${marks}/tensorlife/scopes.h"
  VERBATIM)
add_custom_command(OUTPUT blocks
  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++17 -O2 -g -pthread "-I${marks}"
    "${CMAKE_CURRENT_SOURCE_DIR}/Inputs/blocks.cpp" -o blocks -Wl,--as-needed
    ${torch_link}
  DEPENDS Inputs/blocks.cpp "${marks}/tensorlife/marks.h"
  VERBATIM)
add_custom_target(tensorlife-runtime-programs ALL DEPENDS tensors blocks)

# scripts/test-slow builds these.
foreach(sanitizer IN ITEMS address thread)
  tensorlife_add_shim(tensorlife-rt-${sanitizer} -fsanitize=${sanitizer} -g -O1)
  set_target_properties(tensorlife-rt-${sanitizer} PROPERTIES
    EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
endforeach()
add_library(reader-fuzzer OBJECT EXCLUDE_FROM_ALL unit/ReaderFuzzer.cpp)
configure_test_target(reader-fuzzer)

# scripts/test-gpu builds these itself. Here they get the warnings and the linter.
add_library(gpu-judge OBJECT gpu/BinutilsBinary.cpp gpu/Judge.cpp)
configure_test_target(gpu-judge)
