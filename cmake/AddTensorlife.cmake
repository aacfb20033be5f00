# Gives TARGET the project's include root, warnings and LLVM's headers.
function(tensorlife_configure_target target)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PUBLIC tensorlife-llvm-headers)
  target_compile_options(${target} PRIVATE -Wall -Wextra
    $<$<BOOL:${TENSORLIFE_ENABLE_WERROR}>:-Werror>)
endfunction()

# Lets TARGET go into both the plugin and the command.
function(tensorlife_configure_library target)
  tensorlife_configure_target(${target})
  target_compile_options(${target} PRIVATE -fno-exceptions)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# tensorlife_add_library(NAME [USES FOLDER...] SOURCES SOURCE...)
#
# Adds a layer of the checker. The build fails if the current folder includes a
# header from another that USES leaves out. Clang's headers count as "clang".
function(tensorlife_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;SOURCES")
  set(script "${PROJECT_SOURCE_DIR}/cmake/VerifyIncludes.cmake")
  get_filename_component(own "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  add_custom_command(OUTPUT ${name}.verified
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}"
      "-DALLOWED=${own};llvm;${ARG_USES}" -P "${script}"
    COMMAND "${CMAKE_COMMAND}" -E touch ${name}.verified
    DEPENDS ${files} "${script}"
    COMMENT "Verifying what ${own}/ includes"
    VERBATIM)

  add_library(${name} STATIC ${ARG_SOURCES} ${name}.verified)
  tensorlife_configure_library(${name})
  foreach(folder IN LISTS ARG_USES)
    if(TARGET tensorlife-${folder})
      target_link_libraries(${name} PUBLIC tensorlife-${folder})
    endif()
  endforeach()
endfunction()

# Installs FILE as the licence of a library that is compiled into both forms of
# the command. Only Debian is known to have a system library's at that path.
function(tensorlife_install_licence name file)
  set(rule FILES "${file}" DESTINATION share/doc/tensorlife
    RENAME copyright.${name} OPTIONAL)
  install(${rule} COMPONENT Checker)
  install(${rule} COMPONENT Small EXCLUDE_FROM_ALL)
endfunction()
