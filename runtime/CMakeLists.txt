# The marks' headers. A program that uses them links nothing of ours.
add_library(tensorlife-marks INTERFACE)
target_include_directories(tensorlife-marks INTERFACE include)
target_link_libraries(tensorlife-marks INTERFACE ${CMAKE_DL_LIBS})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shim/holders.py)
file(READ shim/holders.py agent_source)
file(CONFIGURE OUTPUT holders.py.inc @ONLY
  CONTENT "R\"python(@agent_source@)python\"\n")

# tensorlife_add_shim(NAME [COMPILER-FLAG...])
#
# Adds a build of the shim. The tests make further ones with sanitizers.
function(tensorlife_add_shim name)
  set(sources
    Catalog.cpp
    CudaCalls.cpp
    CudaDriverHooks.cpp
    CudaRuntimeHooks.cpp
    DlsymHook.cpp
    FrameRule.cpp
    Ledger.cpp
    LibcHooks.cpp
    Loader.cpp
    Marks.cpp
    PythonAgent.cpp
    PythonFrames.cpp
    Recorder.cpp
    Session.cpp
    ThrowWatch.cpp
    TorchHooks.cpp
    TraceFile.cpp
    Unwinder.cpp)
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
    VISIBILITY_INLINES_HIDDEN ON)
  # Before glibc 2.34, these two hold functions that are now in libc. The C++
  # library is left out as unneeded.
  target_link_options(${name} PRIVATE ${ARGN} -static-libgcc
    LINKER:-z,now,-z,nodelete,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0
    LINKER:--as-needed)
endfunction()

tensorlife_add_shim(tensorlife-rt)
