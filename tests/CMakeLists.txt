set(CMAKE_AUTOMOC ON)
add_compile_options(${PARTSCOPE_LIGHT_OPTIMISATION})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(partscope_test_support STATIC ${support_sources})
partscope_enable_unity_build(partscope_test_support)
target_link_libraries(partscope_test_support PUBLIC partscope_gui Qt6::Network Qt6::Test PRIVATE hwy::hwy)
target_compile_definitions(partscope_test_support PUBLIC PARTSCOPE_PROGRAM="$<TARGET_FILE:partscope>"
                                                         PARTSCOPE_SOURCES="${PROJECT_SOURCE_DIR}")
target_compile_definitions(partscope_test_support PRIVATE
                           PARTSCOPE_REAL_WEIGHTS="${PROJECT_SOURCE_DIR}/build/weights/partscope/weights/dinov2-small")
add_dependencies(partscope_test_support partscope)

# One program for each *_test.cpp.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source ${test_sources})
    cmake_path(GET source STEM program)
    string(REPLACE _test.cpp "" name ${source})
    add_executable(${program} ${source})
    if(program STREQUAL engine_thread_test)
        # It needs no more than the runner, which keeps its build for ThreadSanitizer short.
        target_link_libraries(${program} PRIVATE Qt6::Test partscope_runner)
    else()
        target_link_libraries(${program} PRIVATE partscope_test_support)
        list(APPEND programs ${program})
    endif()
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 600)
endforeach()

include(snippets.cmake)
list(GET Qt6Widgets_INCLUDE_DIRS 0 widgets_headers)
target_compile_definitions(includes_test PRIVATE PARTSCOPE_QT_WIDGETS_HEADERS="${widgets_headers}")

add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})

# Built, but not run by CTest.
file(GLOB other_programs CONFIGURE_DEPENDS bench/*.cpp interop/*.cpp screenshots/*.cpp)
foreach(source ${other_programs})
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE partscope_test_support)
    list(APPEND programs ${program})
endforeach()

list(GET programs 0 header_owner)
foreach(program ${programs})
    partscope_precompile_headers(${program} ${header_owner} <QJsonDocument> <QJsonObject> <QPainter> <QProcess>
                                 <QTemporaryDir> <QTest>)
endforeach()

if(PARTSCOPE_BUILD_FUZZERS)
    foreach(program fuzz_labels fuzz_models)
        add_executable(${program} fuzz/${program}.cpp)
        target_link_libraries(${program} PRIVATE partscope_io)
        target_compile_options(${program} PRIVATE -fsanitize=fuzzer)
        target_link_options(${program} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()
