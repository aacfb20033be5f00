# Writes to OUTPUT a {name, text} initializer for each Markdown file in PAGES.
set(initializers "")
foreach(page IN LISTS PAGES)
  get_filename_component(name "${page}" NAME_WE)
  file(READ "${page}" text)
  string(APPEND initializers "{\"${name}\", R\"page(${text})page\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${initializers}")
