# Builds files into the binary; src/base/embedded.h finds them by name.

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/embedded")
add_executable(precompile cmake/precompile.c)
target_include_directories(precompile SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(precompile PRIVATE ${LUA_ARCHIVE} m)

# A Lua module is there twice: as bytecode to load, and as text for the kernels in it.
function(embed name file)
  if(name MATCHES "^lua/.*\\.lua$")
    string(MAKE_C_IDENTIFIER "${name}" flat)
    set(bytecode "${PROJECT_BINARY_DIR}/embedded/${flat}")
    add_custom_command(OUTPUT "${bytecode}" COMMAND precompile "${name}" "${file}" "${bytecode}"
                       DEPENDS precompile "${file}" VERBATIM)
    embed("${name}c" "${bytecode}")
  endif()
  set_property(GLOBAL APPEND PROPERTY embedded_names "${name}")
  set_property(GLOBAL APPEND PROPERTY embedded_files "${file}")
endfunction()

# Another project's Lua module, moved under "gpuhost." so that it cannot meet a user's copy.
function(embed_lua_module module)
  string(REPLACE "." "/" path "${module}")
  string(APPEND path ".lua")
  string(MAKE_C_IDENTIFIER "LUA_MODULE_${module}" variable)
  find_file(${variable} "${path}" PATHS /usr/local/share /usr/share PATH_SUFFIXES lua/5.4 lua/5.1 REQUIRED)
  file(READ "${${variable}}" text)
  string(REPLACE "require \"luacheck." "require \"gpuhost.luacheck." text "${text}")
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/embedded/${path}" CONTENT "@text@" @ONLY)
  embed("lua/gpuhost/${path}" "${PROJECT_BINARY_DIR}/embedded/${path}")
endfunction()

function(write_embedded_source output)
  get_property(names GLOBAL PROPERTY embedded_names)
  get_property(files GLOBAL PROPERTY embedded_files)
  foreach(name file IN ZIP_LISTS names files)
    string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
    string(APPEND data "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${file}\\\"\\n${symbol}_end: .byte 0\\n.popsection\");\n"
           "extern const char __attribute__((visibility(\"hidden\"))) ${symbol}[], ${symbol}_end[];\n")
    string(APPEND table "  {\"${name}\", ${symbol}, ${symbol}_end},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY
       CONTENT "#include \"base/embedded.h\"\n@data@const EmbeddedFile embedded_files[] = {\n@table@  {0}};\n")
  set_source_files_properties("${output}" PROPERTIES OBJECT_DEPENDS "${files}")
endfunction()

find_file(FONT_FILE DejaVuSansMono.ttf PATHS /usr/local/share/fonts /usr/share/fonts
          PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-mono-fonts TTF REQUIRED)
embed(font.ttf ${FONT_FILE})
