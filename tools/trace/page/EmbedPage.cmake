# Writes PageParts.inc, with the page's files as C++ strings.

# A content security policy names a script by its SHA-256 in base 64.
function(tensorlife_hash_script script result)
  set(letters "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  string(SHA256 hex "${script}")
  set(hash "")
  # Each letter stands for six bits, which begin in one digit and end in the next.
  foreach(bit RANGE 0 255 6)
    math(EXPR digit "${bit} / 4")
    string(SUBSTRING "${hex}0" ${digit} 2 byte)
    math(EXPR index "(0x${byte} >> (2 - ${bit} % 4)) & 63")
    string(SUBSTRING "${letters}" ${index} 1 letter)
    string(APPEND hash "${letter}")
  endforeach()
  set(${result} "${hash}=" PARENT_SCOPE)
endfunction()

function(tensorlife_embed_page folder output)
  set(scripts text.js stacks.js course.js chart.js flame.js lines.js main.js)
  set(files page.css body.html ${scripts})
  list(TRANSFORM files PREPEND "${folder}/")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

  file(READ "${folder}/page.css" style)
  file(READ "${folder}/body.html" body)
  set(script "'use strict';\n")
  foreach(name IN LISTS scripts)
    file(READ "${folder}/${name}" part)
    string(APPEND script "${part}")
  endforeach()
  tensorlife_hash_script("${script}" hash)
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
constexpr char Style[] = R"page(@style@)page";
constexpr char Body[] = R"page(@body@)page";
constexpr char Script[] = R"page(@script@)page";
constexpr char ScriptHash[] = "@hash@";
]])
endfunction()
