# One library for each directory. Links point one way, as the includes do.
function(partscope_library directory)
    set(target partscope_${directory})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${directory}/*.h)
    add_library(${target} STATIC ${sources})
    target_sources(${target} PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES ${headers})
    target_compile_features(${target} PUBLIC cxx_std_23)
    # Lets square roots and roundings be inlined and vectorised; results do not change.
    target_compile_options(${target} PRIVATE -fno-math-errno)
    target_link_libraries(${target} ${ARGN})
    partscope_enable_unity_build(${target})

    target_link_libraries(partscope_engine INTERFACE ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${directory})
    install(TARGETS ${target} EXPORT PartscopeTargets
            ARCHIVE COMPONENT library
            FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/partscope COMPONENT library)
endfunction()

# All of them, under the name that other projects use.
add_library(partscope_engine INTERFACE)
add_library(Partscope::engine ALIAS partscope_engine)
set_target_properties(partscope_engine PROPERTIES EXPORT_NAME engine)
install(TARGETS partscope_engine EXPORT PartscopeTargets)

partscope_library(core PUBLIC Threads::Threads)
partscope_library(numeric PUBLIC partscope_core PRIVATE Eigen3::Eigen hwy::hwy ${SVM_LIBRARY} ${LBFGS_LIBRARY})
partscope_library(data PUBLIC partscope_core)
partscope_library(synthetic PUBLIC partscope_data)
partscope_library(eval PUBLIC partscope_data)
partscope_library(features PUBLIC partscope_numeric partscope_data
                  PRIVATE opencv_core opencv_imgproc opencv_features2d hwy::hwy ${VLFEAT_LIBRARY}
                  ${DNNL_LIBRARY} ${OPENMP_LIBRARY})
partscope_library(hierarchy PUBLIC partscope_features partscope_eval)
partscope_library(crf PUBLIC partscope_features partscope_eval PRIVATE Eigen3::Eigen)
partscope_library(annotation PUBLIC partscope_crf)
partscope_library(io PUBLIC partscope_hierarchy partscope_annotation partscope_synthetic Qt6::Core
                  PRIVATE Qt6::Gui Qt6::Network OpenSSL::Crypto cereal::cereal pugixml::pugixml yaml-cpp ${CSV_LIBRARY}
                  ${EXIF_LIBRARY} ${TIFF_LIBRARY} ${TIFFXX_LIBRARY})
partscope_library(runner PUBLIC partscope_core)

foreach(directory core numeric data synthetic eval features hierarchy crf annotation runner)
    partscope_precompile_headers(partscope_${directory} partscope_core)
endforeach()
# File parsing is bound by the libraries that it calls.
target_compile_options(partscope_io PRIVATE $<$<CONFIG:Release>:-O2>)

if(PARTSCOPE_BUILD_FUZZERS)
    target_compile_options(partscope_io PRIVATE -fsanitize=fuzzer-no-link)
endif()
