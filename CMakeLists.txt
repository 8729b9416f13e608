cmake_minimum_required(VERSION 3.18)
project(gpuhost VERSION 0.1.0 LANGUAGES C DESCRIPTION "Use the GPU from Lua as easily as a for loop")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(GPUHOST_SANITIZE "Build with ASan and UBSan" OFF)
option(GPUHOST_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
if(GPUHOST_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g -fno-omit-frame-pointer $<$<BOOL:${GPUHOST_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(${sanitizers})
endif()

find_package(Threads REQUIRED)
find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 REQUIRED)
find_library(LUA_ARCHIVE liblua5.4.a REQUIRED)
find_library(DEFLATE_ARCHIVE libdeflate.a REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
foreach(name edit tinfo bsd md)
  find_library(ARCHIVE_${name} lib${name}.a REQUIRED)
  list(APPEND line_editor_archives ${ARCHIVE_${name}})
endforeach()

# No extensions: glad crashes looking for one when an allocation fails.
find_program(GLAD glad REQUIRED)
set(glad_dir ${PROJECT_BINARY_DIR}/glad)
add_custom_command(
  OUTPUT ${glad_dir}/src/gl.c ${glad_dir}/include/glad/gl.h
  COMMAND ${GLAD} --quiet --reproducible --api gl:core=4.3 --extensions= --out-path ${glad_dir} c
  VERBATIM)
add_library(glad STATIC ${glad_dir}/src/gl.c)
target_include_directories(glad SYSTEM PUBLIC ${glad_dir}/include)

include(cmake/embed.cmake)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} lua/gpuhost/*.lua shaders/* docs/reference/*.md)
file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} scripts/*.lua)
foreach(path IN LISTS embedded examples)
  embed(${path} ${PROJECT_SOURCE_DIR}/${path})
endforeach()
foreach(module argparse luacheck.parser luacheck.lexer luacheck.decoder luacheck.utils luacheck.unicode
               luacheck.unicode_printability_boundaries)
  embed_lua_module(${module})
endforeach()
write_embedded_source(${PROJECT_BINARY_DIR}/embedded_files.c)

# The line editor and the handling of signals belong to the program alone; the rest is shared with the module.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/world/mpi\\.c$")
set(program_sources ${sources})
set(program_only "/src/(command/.*|platform/editor.*)\\.c$")
list(FILTER sources EXCLUDE REGEX ${program_only})
list(FILTER program_sources INCLUDE REGEX ${program_only})

add_library(core OBJECT ${sources} ${PROJECT_BINARY_DIR}/embedded_files.c)
target_include_directories(core PUBLIC src)
target_include_directories(core SYSTEM PUBLIC ${LUA_INCLUDE_DIR})
target_compile_definitions(core PUBLIC _GNU_SOURCE GPUHOST_VERSION="${PROJECT_VERSION}")
target_compile_options(core PUBLIC -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                                   -Wno-missing-field-initializers)
target_link_libraries(core PUBLIC glad ${DEFLATE_ARCHIVE} ${ZLIB_ARCHIVE} Threads::Threads m ${CMAKE_DL_LIBS})
# Their loops run once per pixel or element, and gain from being vectorised.
set_source_files_properties(src/io/image_save.c src/io/image_load.c src/io/npy.c PROPERTIES
                            COMPILE_OPTIONS "$<$<NOT:$<BOOL:${GPUHOST_SANITIZE}>>:-O3;-fno-trapping-math>")

add_library(program OBJECT ${program_sources})
# All of Lua is linked and exported, so that scripts can load C modules.
target_link_libraries(program PUBLIC core -Wl,--whole-archive ${LUA_ARCHIVE}
                                     -Wl,--no-whole-archive ${line_editor_archives})
target_link_options(program PUBLIC "LINKER:--export-dynamic-symbol=lua*")
# Tells src/command/interrupt.c which coroutine is running.
target_link_options(program PUBLIC LINKER:--wrap=lua_resume)
add_executable(gpuhost)
target_link_libraries(gpuhost PRIVATE program core)

# The interpreter that loads the module supplies Lua. The module is never unloaded, as it closes the device at exit.
add_library(module MODULE)
set_target_properties(module PROPERTIES OUTPUT_NAME gpuhost PREFIX "")
target_link_libraries(module PRIVATE core)
target_link_options(module PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)

# Only this links MPI, so that the rest starts where there is none.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(transport MODULE src/world/mpi.c)
  set_target_properties(transport PROPERTIES OUTPUT_NAME gpuhost-mpi PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON)
  target_include_directories(transport PRIVATE src)
  target_compile_options(transport PRIVATE $<TARGET_PROPERTY:core,COMPILE_OPTIONS>)
  target_link_libraries(transport PRIVATE MPI::MPI_C)
  add_dependencies(gpuhost transport)
endif()

include(cmake/install.cmake)

enable_testing()
add_subdirectory(tests)
