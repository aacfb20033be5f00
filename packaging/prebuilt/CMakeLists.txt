# Stands in for the project, so that a wheel is made from the finished build in
# TENSORLIFE_BUILD_DIR and nothing is compiled again.
cmake_minimum_required(VERSION 3.21)
project(tensorlife-prebuilt LANGUAGES NONE)

add_custom_target(tensorlife-distribution)
add_custom_target(tensorlife-small-distribution)
install(SCRIPT "${TENSORLIFE_BUILD_DIR}/cmake_install.cmake" ALL_COMPONENTS)
