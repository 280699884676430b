# The static library is one object whose internal symbols are local, so that they cannot clash with a program's.
# objcopy cannot change the symbols of link-time code.
target_compile_options(warpfold_objects PRIVATE -fno-lto)
set_target_properties(warpfold_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
add_custom_command(OUTPUT warpfold.o
  COMMAND ${CMAKE_LINKER} -r -o warpfold.o $<TARGET_OBJECTS:warpfold_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden warpfold.o
  DEPENDS warpfold_objects $<TARGET_OBJECTS:warpfold_objects> COMMAND_EXPAND_LISTS VERBATIM)

add_library(warpfold_static STATIC ${PROJECT_BINARY_DIR}/warpfold.o)
set_target_properties(warpfold_static PROPERTIES OUTPUT_NAME warpfold EXPORT_NAME static LINKER_LANGUAGE C)
target_include_directories(warpfold_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(warpfold_static INTERFACE pthread dl m)
# A plugin that holds the library must stay loaded, as the shared library does.
target_link_options(warpfold_static INTERFACE LINKER:-znodelete)
add_library(warpfold::static ALIAS warpfold_static)
