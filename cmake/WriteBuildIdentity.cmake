# Writes to OUTPUT the definition of buildIdentity(): the version in LLVM, and
# a hash of the files in SOURCES.
set(hashes)
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 hash "${hashes}")
file(WRITE "${OUTPUT}" "#include \"support/Digest.h\"
llvm::StringRef tensorlife::buildIdentity() { return \"${LLVM}-${hash}\"; }
")
