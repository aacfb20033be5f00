# The marks' headers. A program that uses them links nothing of ours.
add_library(tensorlife-marks INTERFACE)
target_include_directories(tensorlife-marks INTERFACE include)
target_link_libraries(tensorlife-marks INTERFACE ${CMAKE_DL_LIBS})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shim/holders.py)
file(READ shim/holders.py agent_source)
file(CONFIGURE OUTPUT holders.py.inc @ONLY
  CONTENT "R\"python(@agent_source@)python\"\n")

# glibc 2.32 and 2.34 moved these functions into libc, under new versions. The
# shim is linked against stand-ins for the libraries that used to have them, so
# that it loads on glibc 2.17 wherever it was built.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(first_glibc GLIBC_2.2.5)
else()
  set(first_glibc GLIBC_2.17)
endif()
set(TENSORLIFE_FIRST_GLIBC ${first_glibc} CACHE INTERNAL "")
function(add_old_glibc_library name version)
  list(JOIN ARGN "(void) {}\nvoid " functions)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/old-glibc/${name}")
  file(CONFIGURE OUTPUT "${stem}.c" CONTENT "void ${functions}(void) {}\n")
  file(CONFIGURE OUTPUT "${stem}.map" CONTENT "${first_glibc} { global: *; };\n")
  add_library(tensorlife-old-${name} SHARED "${stem}.c")
  target_link_options(tensorlife-old-${name} PRIVATE
    "LINKER:--version-script=${stem}.map")
  set_target_properties(tensorlife-old-${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} EXPORT_COMPILE_COMMANDS OFF
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/old-glibc")
endfunction()
add_old_glibc_library(dl 2 dladdr dlvsym)
add_old_glibc_library(pthread 0 pthread_attr_getstack pthread_getattr_np)

# tensorlife_add_shim(NAME [COMPILER-FLAG...])
#
# Adds a build of the shim. The tests make further ones with sanitizers.
function(tensorlife_add_shim name)
  set(sources
    AutogradHooks.cpp
    Catalog.cpp
    ChildEnvironment.cpp
    Configuration.cpp
    CudaCalls.cpp
    CudaDriverHooks.cpp
    CudaLateFrees.cpp
    CudaRuntimeHooks.cpp
    CudaWorkspaceHooks.cpp
    DlsymHook.cpp
    ExecHooks.cpp
    Executable.cpp
    FrameRule.cpp
    Ledger.cpp
    LibcHooks.cpp
    Loader.cpp
    MappingHooks.cpp
    Marks.cpp
    OperatorHooks.cpp
    PointerHooks.cpp
    PythonAgent.cpp
    PythonFrames.cpp
    PythonHolders.cpp
    PythonTensors.cpp
    Recorder.cpp
    Session.cpp
    ThrowWatch.cpp
    TorchHooks.cpp
    TorchLayout.cpp
    TraceFile.cpp
    TruncationGuard.cpp
    Unwinder.cpp
    UseLog.cpp)
  set(folder "${PROJECT_SOURCE_DIR}/runtime")
  list(TRANSFORM sources PREPEND "${folder}/shim/")
  add_library(${name} SHARED ${sources})
  set_source_files_properties("${folder}/shim/DlsymHook.cpp" PROPERTIES
    COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all")
  target_include_directories(${name} PRIVATE
    "${PROJECT_SOURCE_DIR}" "${folder}/include" "${PROJECT_BINARY_DIR}/runtime")
  target_compile_options(${name} PRIVATE -Wall -Wextra
    $<$<BOOL:${TENSORLIFE_ENABLE_WERROR}>:-Werror>
    -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-lto
    -fasynchronous-unwind-tables -U_GLIBCXX_ASSERTIONS ${ARGN})
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    SKIP_BUILD_RPATH ON
    INSTALL_RPATH_USE_LINK_PATH OFF)
  target_compile_definitions(${name} PRIVATE
    TENSORLIFE_FIRST_GLIBC="${TENSORLIFE_FIRST_GLIBC}")
  target_link_libraries(${name} PRIVATE tensorlife-old-dl tensorlife-old-pthread)
  # The C++ library is left out as unneeded.
  target_link_options(${name} PRIVATE ${ARGN} -static-libgcc
    LINKER:-z,now,-z,nodelete,--as-needed)
endfunction()

tensorlife_add_shim(tensorlife-rt)
