# An object, not an archive: nothing refers to the entry that registers the
# checks, so a linker would leave it out.
add_library(tensorlife-tidy-module OBJECT TidyModule.cpp)
tensorlife_configure_library(tensorlife-tidy-module)
target_link_libraries(tensorlife-tidy-module PUBLIC tensorlife-project)

# The plugin takes every LLVM symbol from the clang-tidy that loads it. Its
# references to them are made weak, or the loader would reject the plugin in
# another version of clang-tidy before HostCheck.cpp could explain.
add_executable(tensorlife-tidy-engine)
target_link_libraries(tensorlife-tidy-engine PRIVATE tensorlife-tidy-module)
target_link_options(tensorlife-tidy-engine PRIVATE -r -nostdlib)
set_target_properties(tensorlife-tidy-engine PROPERTIES
  SUFFIX .o RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_custom_command(OUTPUT weak-engine.o
  COMMAND "${CMAKE_OBJCOPY}" --wildcard
    --weaken-symbol=_Z*5clang* --weaken-symbol=_Z*4llvm*
    $<TARGET_FILE:tensorlife-tidy-engine> weak-engine.o
  DEPENDS tensorlife-tidy-engine
  COMMENT "Weakening the plugin's references to LLVM"
  VERBATIM)

add_library(tensorlife-tidy MODULE HostCheck.cpp weak-engine.o)
tensorlife_configure_target(tensorlife-tidy)

configure_file(tensorlife-clang-tidy.in
  "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tensorlife-clang-tidy" @ONLY)
