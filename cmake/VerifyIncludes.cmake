# Fails if one of FILES includes a header from a folder that is not in ALLOWED.
list(JOIN ALLOWED "|" folders)
foreach(file IN LISTS FILES)
  file(STRINGS "${file}" includes REGEX "^#include \".*/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(${folders})(-tidy)?/")
  foreach(include IN LISTS includes)
    message(SEND_ERROR "${file} has ${include}, but may use only ${folders}.")
  endforeach()
endforeach()
