# For projects that tensorlife checks, not for its own build.
#
#   tensorlife_add_check(NAME [JOIN-FLAG...])
#
# Adds the target NAME, which checks every C++ and CUDA source of the project
# with one build rule per file. Call it last in the top CMakeLists.txt, with
# CMAKE_EXPORT_COMPILE_COMMANDS on. TENSORLIFE_COMMAND is the program to run.

find_program(TENSORLIFE_COMMAND tensorlife REQUIRED)

# Appends to the list RESULT the sources that FOLDER and those below compile.
function(_tensorlife_collect_sources folder result)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(sources ${target} SOURCES)
    if(NOT sources OR type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
      continue()
    endif()
    list(FILTER sources INCLUDE REGEX "\\.(C|c\\+\\+|cc|cpp|cu|cxx)$")
    foreach(source IN LISTS sources)
      get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
      list(APPEND ${result} "${source}")
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _tensorlife_collect_sources("${child}" ${result})
  endforeach()
  set(${result} "${${result}}" PARENT_SCOPE)
endfunction()

function(tensorlife_add_check name)
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    message(FATAL_ERROR
      "tensorlife_add_check needs CMAKE_EXPORT_COMPILE_COMMANDS to be on.")
  endif()
  set(all_sources)
  _tensorlife_collect_sources("${CMAKE_SOURCE_DIR}" all_sources)
  list(REMOVE_DUPLICATES all_sources)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.facts")
  file(MAKE_DIRECTORY "${folder}")
  set(all_facts)
  foreach(source IN LISTS all_sources)
    string(SHA1 facts "${source}")
    set(facts "${folder}/${facts}")
    add_custom_command(OUTPUT "${facts}"
      COMMAND "${TENSORLIFE_COMMAND}" extract -p "${CMAKE_BINARY_DIR}" -j1
        "${source}" -o "${facts}" "--depfile=${facts}.d"
      DEPENDS "${source}" "${TENSORLIFE_COMMAND}"
      DEPFILE "${facts}.d"
      COMMENT "Extracting the facts of ${source}"
      VERBATIM)
    list(APPEND all_facts "${facts}")
  endforeach()

  # A large project's list would not fit on a command line.
  list(JOIN all_facts "\"\n\"" lines)
  file(WRITE "${folder}/all.rsp" "\"${lines}\"\n")
  add_custom_target(${name}
    COMMAND "${TENSORLIFE_COMMAND}" join -p "${CMAKE_BINARY_DIR}" ${ARGN}
      "@${folder}/all.rsp"
    DEPENDS ${all_facts}
    USES_TERMINAL
    VERBATIM)
endfunction()
