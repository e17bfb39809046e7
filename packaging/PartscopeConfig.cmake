# Defines Partscope::engine. Its libraries are static, so consumers must also link their dependencies.
include(CMakeFindDependencyMacro)
find_dependency(Qt6 6.4 COMPONENTS Core Gui Network)
find_dependency(OpenCV 4 COMPONENTS core imgproc features2d)
find_dependency(Eigen3 3.4 NO_MODULE)
find_dependency(hwy)
find_dependency(cereal)
find_dependency(pugixml)
find_dependency(yaml-cpp)
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/PartscopeTargets.cmake)
