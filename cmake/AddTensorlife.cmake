# Gives TARGET the project's include root, warnings and LLVM's headers.
function(tensorlife_configure_target target)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PUBLIC tensorlife-llvm-headers)
  target_compile_options(${target} PRIVATE -Wall -Wextra
    $<$<BOOL:${TENSORLIFE_ENABLE_WERROR}>:-Werror>)
endfunction()

# tensorlife_add_library(NAME SOURCE...)
#
# Adds a part of the engine, compiled once for both the plugin and the command.
function(tensorlife_add_library name)
  add_library(${name} OBJECT ${ARGN})
  tensorlife_configure_target(${name})
  target_compile_options(${name} PRIVATE -fno-exceptions)
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()
