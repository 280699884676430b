# A project in one LANGUAGE, C or CXX, that finds the installed package.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES ${LANGUAGE})
find_package(warpfold 0.1 REQUIRED)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set_source_files_properties(../sum.c PROPERTIES LANGUAGE ${LANGUAGE})
add_executable(sum_shared ../sum.c)
target_link_libraries(sum_shared PRIVATE warpfold::warpfold)
add_executable(sum_static ../sum.c)
target_link_libraries(sum_static PRIVATE warpfold::static)
