# What find_package(tensorlife) gives a project:
#
#   tensorlife_check_target  a function that checks a target when it is built
#   tensorlife_add_check     a function that checks the project, file by file
#   tensorlife::marks        the marks' headers, which need no library
#   tensorlife::runtime      those headers, and the shim linked in
#   TENSORLIFE_COMMAND       the tensorlife program
#   TENSORLIFE_CLANG_TIDY    clang-tidy with the plugin loaded
#
# An installation without the checker has only the two targets and the program.

get_filename_component(_tensorlife_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_tensorlife_prefix "${_tensorlife_prefix}/../../.." ABSOLUTE)
set(TENSORLIFE_COMMAND "${_tensorlife_prefix}/bin/tensorlife")

if(NOT TARGET tensorlife::runtime)
  add_library(tensorlife::marks INTERFACE IMPORTED)
  set_target_properties(tensorlife::marks PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_tensorlife_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")

  # The shim has to come before libtorch, which link options do wherever the
  # target is named. Nothing refers to it, so --as-needed would drop it.
  set(_tensorlife_folder "${_tensorlife_prefix}/lib/tensorlife")
  add_library(tensorlife::runtime INTERFACE IMPORTED)
  target_link_libraries(tensorlife::runtime INTERFACE tensorlife::marks)
  target_link_options(tensorlife::runtime INTERFACE
    "LINKER:--push-state,--no-as-needed,${_tensorlife_folder}/libtensorlife-rt.so,--pop-state"
    "LINKER:-rpath,${_tensorlife_folder}")
  unset(_tensorlife_folder)
endif()

if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/TensorlifeCheck.cmake")
  set(TENSORLIFE_CLANG_TIDY "${_tensorlife_prefix}/bin/tensorlife-clang-tidy")
  include("${CMAKE_CURRENT_LIST_DIR}/TensorlifeCheck.cmake")
endif()
unset(_tensorlife_prefix)
