# What `cmake --install` and CPack deliver.
include(GNUInstallDirs)
set(GPUHOST_MODULE_DIR lib/lua/5.4 CACHE STRING "Where the Lua module is installed")
set(data_dir ${CMAKE_INSTALL_DATADIR}/gpuhost)

add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/definitions/gpuhost.lua
  COMMAND ${CMAKE_COMMAND} -E make_directory definitions
  COMMAND gpuhost ${PROJECT_SOURCE_DIR}/cmake/definitions.lua definitions/gpuhost.lua
  DEPENDS gpuhost cmake/definitions.lua
  VERBATIM)
file(CONFIGURE OUTPUT definitions/gpuhost/mpi.lua CONTENT "---@meta gpuhost.mpi
---@type gpuhost.World
local world
return world
")
add_custom_target(definitions ALL DEPENDS ${PROJECT_BINARY_DIR}/definitions/gpuhost.lua)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS gpuhost)
install(TARGETS module DESTINATION ${GPUHOST_MODULE_DIR})
if(TARGET transport)
  install(TARGETS transport DESTINATION ${GPUHOST_MODULE_DIR} COMPONENT mpi)
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}-mpi RENAME copyright COMPONENT mpi)
endif()
install(FILES docs/gpuhost.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${examples} DESTINATION ${data_dir}/examples)
install(DIRECTORY ${PROJECT_BINARY_DIR}/definitions DESTINATION ${data_dir})
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING PATTERN *.md)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# The notices of what is built in come from the very packages that it was built from.
set(built_in lua stb libdeflate zlib libedit ncurses libbsd libmd luacheck argparse glad dejavu)
set(built_from liblua5.4-dev libstb-dev libdeflate-dev zlib1g-dev libedit-dev libncurses-dev libbsd-dev libmd-dev
               lua-check lua-argparse python3-glad fonts-dejavu-core)
foreach(name package IN ZIP_LISTS built_in built_from)
  get_filename_component(notice /usr/share/doc/${package}/copyright REALPATH)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${name}.txt OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "the gpuhost authors")
set(CPACK_PACKAGE_DESCRIPTION "Runs Lua functions and GLSL text as OpenGL compute kernels, draws what they compute,
and reads and writes NumPy files and images. Holds the gpuhost program and the
module for Lua 5.4.")
set(CPACK_PACKAGE_FILE_NAME gpuhost-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at first use, so no tool can find them.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libegl1, libgl1-mesa-dri, libexif12")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "libglfw3 | libglfw3-wayland, libgl1")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "ffmpeg, gpuhost-mpi, lua5.4")
# What needs MPI is a package of its own. The tarball holds both.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME gpuhost)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "gpuhost (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "Lets gpuhost scripts use several GPUs and machines under mpirun.")
include(CPack)
