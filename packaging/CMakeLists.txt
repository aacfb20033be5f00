# What 'cmake --install' and the packages hold. The programs find their files
# by relative paths, so the layout is fixed and the prefix can move.
#
#   Runtime      'run', 'report', the marks' headers and the manual
#   Checker      all that needs LLVM
#   ClangHeaders Clang's built-in headers, for a wheel that brings its LLVM
#   Small        a 'tensorlife' program that needs no library of LLVM's
#   Python       the marks' module, which a wheel places by itself
set(package_folder lib/cmake/tensorlife)

# Builds only what is installed.
add_custom_target(tensorlife-distribution)
add_dependencies(tensorlife-distribution tensorlife-rt)

function(tensorlife_install_target target)
  if(TARGET ${target})
    install(TARGETS ${target}
      RUNTIME DESTINATION bin LIBRARY DESTINATION lib/tensorlife)
    add_dependencies(tensorlife-distribution ${target})
  endif()
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Runtime)
tensorlife_install_target(tensorlife-rt)
tensorlife_install_target(tensorlife-trace)
install(DIRECTORY ../runtime/include/ DESTINATION include)
install(DIRECTORY ../docs DESTINATION share/tensorlife)
install(FILES ../LICENSE DESTINATION share/doc/tensorlife RENAME copyright)
install(FILES /usr/share/doc/nlohmann-json3-dev/copyright
  DESTINATION share/doc/tensorlife RENAME copyright.nlohmann-json OPTIONAL)
install(DIRECTORY ../runtime/python/tensorlife
  DESTINATION lib/python3/dist-packages COMPONENT Python
  PATTERN __pycache__ EXCLUDE)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tensorlifeConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ../cmake/tensorlifeConfig.cmake
  "${CMAKE_CURRENT_BINARY_DIR}/tensorlifeConfigVersion.cmake"
  DESTINATION ${package_folder})

# Builds only what the components Runtime and Small install.
add_custom_target(tensorlife-small-distribution)
add_dependencies(tensorlife-small-distribution tensorlife-rt)
if(TARGET tensorlife-trace)
  add_dependencies(tensorlife-small-distribution tensorlife-trace)
endif()

if(NOT TENSORLIFE_ENABLE_CHECKER)
  install(PROGRAMS $<TARGET_FILE:tensorlife-trace> DESTINATION bin
    RENAME tensorlife COMPONENT Small)
  return()
endif()

add_dependencies(tensorlife-small-distribution tensorlife-small)
# Unlike its file, a target can be stripped, but it cannot be renamed.
set_target_properties(tensorlife-small PROPERTIES OUTPUT_NAME tensorlife
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/small")
install(TARGETS tensorlife-small RUNTIME DESTINATION bin
  COMPONENT Small EXCLUDE_FROM_ALL)
install(FILES /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}-dev/copyright
  DESTINATION share/doc/tensorlife RENAME copyright.llvm
  COMPONENT Small EXCLUDE_FROM_ALL OPTIONAL)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Checker)
tensorlife_install_target(tensorlife)
tensorlife_install_target(tensorlife-clangd)
tensorlife_install_target(tensorlife-tidy)
install(PROGRAMS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tensorlife-clang-tidy"
  DESTINATION bin)
install(DIRECTORY ../tools/tensorlife/include DESTINATION share/tensorlife)
install(FILES ../cmake/TensorlifeCheck.cmake DESTINATION ${package_folder})
install(DIRECTORY "${TENSORLIFE_CLANG_RESOURCE_DIR}/include/"
  DESTINATION share/tensorlife/clang/include
  COMPONENT ClangHeaders EXCLUDE_FROM_ALL)

include(Debian.cmake)
