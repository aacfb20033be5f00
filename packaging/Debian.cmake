# Lets 'cpack' make a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The tensorlife developers" CACHE STRING
  "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "finds the lines that waste GPU memory in libtorch and CUDA programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A command, a clang-tidy module and a language server that find and fix
tensor-lifetime bugs in C++, and a shim that watches a running program.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

# The libraries come from dpkg-shlibdeps. It cannot see Clang's own headers,
# and misses LLVM when it finds that through the development package's link.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libclang-common-${LLVM_VERSION_MAJOR}-dev, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-tidy-${LLVM_VERSION_MAJOR}, git")

include(CPack)
