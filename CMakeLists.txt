cmake_minimum_required(VERSION 4.4)
project(Partscope VERSION 0.1.0 DESCRIPTION "A workbench for part-based vision models" LANGUAGES CXX)

option(PARTSCOPE_BUILD_TESTS "Build the tests and examples" ON)
option(PARTSCOPE_UNITE_FOLDERS "Compile each directory as one unity unit: faster from cold, slower after a small edit" ON)
option(PARTSCOPE_BUILD_FUZZERS "Build the fuzzers, which need Clang" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "Partscope needs GCC 16 or later; ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules to find, and clang-tidy cannot read the flags that the scan adds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Aggregates with default member initialisers are often partially initialised on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
add_compile_definitions(QT_NO_EMIT)

include(GNUInstallDirs)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Network Widgets Svg PrintSupport Test)
find_package(QCustomPlotQt6 REQUIRED)
# Naming the components keeps highgui, and with it Qt 5, out of the program.
find_package(OpenCV 4 REQUIRED COMPONENTS core imgproc features2d)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(CLI11 REQUIRED)
find_package(cereal REQUIRED)
find_package(pugixml REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_library(SVM_LIBRARY svm REQUIRED)
find_library(LBFGS_LIBRARY lbfgs REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_library(TIFF_LIBRARY tiff REQUIRED)
find_library(TIFFXX_LIBRARY tiffxx REQUIRED)
find_library(VLFEAT_LIBRARY vl REQUIRED)
# The package file of Debian's oneDNN requires the OpenCL headers, which Partscope does not use.
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_library(OPENMP_LIBRARY libgomp.so.1 REQUIRED)

# Parsing the headers of Qt and the standard library dominates compile time, so each directory is one unity unit. The
# exceptions are Highway kernels, which include themselves, and the registries, which the snippet test replaces.
function(partscope_enable_unity_build target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${PARTSCOPE_UNITE_FOLDERS} UNITY_BUILD_MODE GROUP)
    # GCC treats the included sources as headers, in which it warns about anonymous namespaces.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
        file(STRINGS ${source} is_separate REGEX "foreach_target|\\.def\"")
        cmake_path(GET source PARENT_PATH directory)
        cmake_path(GET directory FILENAME group)
        if(NOT is_separate)
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
        endif()
    endforeach()
endfunction()

# Precompiles the most used standard headers and ARGN for `target`, unless `owner` is another target, whose precompiled
# header it then shares. The two must have the same compiler options.
function(partscope_precompile_headers target owner)
    if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
        return()
    endif()
    if(target STREQUAL owner)
        target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <expected> <filesystem> <format> <functional> <map>
                                  <mutex> <ranges> <set> <stop_token> <unordered_map> ${ARGN})
    else()
        target_precompile_headers(${target} REUSE_FROM ${owner})
    endif()
endfunction()

# For code that is not a hot path; it compiles a quarter faster than at -O3.
set(PARTSCOPE_LIGHT_OPTIMISATION $<$<CONFIG:Release>:-O1>)

add_subdirectory(engine)
add_subdirectory(widgets)
add_subdirectory(app)
add_subdirectory(packaging)
if(PARTSCOPE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
endif()
