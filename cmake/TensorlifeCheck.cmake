# For projects that tensorlife checks, not for its own build.
#
#   tensorlife_check_target(TARGET [CHECK-FLAG...])
#
# Adds the target TARGET-tensorlife to the default build. It runs after TARGET
# is built, and fails on a finding in TARGET's sources or their headers.
#
#   tensorlife_add_check(NAME [JOIN-FLAG...])
#
# Adds the target NAME, which checks every C++ and CUDA source of the project
# with one build rule per file. Call it last in the top CMakeLists.txt.
#
# Both need CMAKE_EXPORT_COMPILE_COMMANDS on. TENSORLIFE_COMMAND is the program
# to run.

find_program(TENSORLIFE_COMMAND tensorlife REQUIRED)
set_property(GLOBAL PROPERTY
  TENSORLIFE_SOURCE_PATTERN "\\.(C|c\\+\\+|cc|cpp|cu|cxx)$")

function(_tensorlife_require_database caller)
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    message(FATAL_ERROR "${caller} needs CMAKE_EXPORT_COMPILE_COMMANDS to be on.")
  endif()
endfunction()

function(tensorlife_check_target target)
  _tensorlife_require_database(tensorlife_check_target)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "tensorlife_check_target: '${target}' is not a target.")
  endif()
  get_property(pattern GLOBAL PROPERTY TENSORLIFE_SOURCE_PATTERN)
  get_target_property(folder ${target} SOURCE_DIR)
  # It always runs, since a change to any file may bring a finding here. The
  # command's cache makes that cheap.
  add_custom_target(${target}-tensorlife ALL
    COMMAND "${TENSORLIFE_COMMAND}" check -p "${CMAKE_BINARY_DIR}" ${ARGN}
      "$<FILTER:$<TARGET_PROPERTY:${target},SOURCES>,INCLUDE,${pattern}>"
    WORKING_DIRECTORY "${folder}"
    COMMENT "Checking ${target} with tensorlife"
    COMMAND_EXPAND_LISTS
    USES_TERMINAL
    VERBATIM)
  # The build may generate headers.
  add_dependencies(${target}-tensorlife ${target})
endfunction()

# Appends to the list RESULT the sources that FOLDER and those below compile.
function(_tensorlife_collect_sources folder result)
  get_property(pattern GLOBAL PROPERTY TENSORLIFE_SOURCE_PATTERN)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(sources ${target} SOURCES)
    if(NOT sources OR type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
      continue()
    endif()
    list(FILTER sources INCLUDE REGEX "${pattern}")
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
  _tensorlife_require_database(tensorlife_add_check)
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
