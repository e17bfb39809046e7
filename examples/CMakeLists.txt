# Part of Partscope's build, and also a project of its own that uses an installed Partscope.
cmake_minimum_required(VERSION 4.4)
project(PartscopeExamples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Partscope REQUIRED)
endif()

# Every example is also a test. Each is given a folder of its own to write to.
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(source ${programs})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE Partscope::engine)
    add_test(NAME examples/${name} COMMAND ${name} ${name}_output)
endforeach()

if(TARGET partscope)
    file(GLOB scripts CONFIGURE_DEPENDS *.sh)
    foreach(script ${scripts})
        cmake_path(GET script STEM name)
        add_test(NAME examples/${name}.sh COMMAND ${script} $<TARGET_FILE:partscope> ${name}_output)
    endforeach()
endif()
