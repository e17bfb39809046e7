# The window is a library, so that tests can drive it.
file(GLOB gui_sources CONFIGURE_DEPENDS gui/*.cpp gui/*.h annotate/*.cpp annotate/*.h lessons/*.cpp lessons/*.h
     common/*.cpp common/*.h report/*.cpp report/*.h session/*.cpp session/*.h)
add_library(partscope_gui STATIC ${gui_sources})
partscope_enable_unity_build(partscope_gui)
set_target_properties(partscope_gui PROPERTIES AUTOMOC ON)
target_compile_definitions(partscope_gui PUBLIC PARTSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(partscope_gui PUBLIC partscope_widgets partscope_io partscope_runner)

file(GLOB cli_sources CONFIGURE_DEPENDS main.cpp cli/*.cpp cli/*.h)
add_executable(partscope ${cli_sources})
partscope_enable_unity_build(partscope)
target_link_libraries(partscope PRIVATE partscope_gui CLI11::CLI11)
target_compile_options(partscope_gui PRIVATE ${PARTSCOPE_LIGHT_OPTIMISATION})
target_compile_options(partscope PRIVATE ${PARTSCOPE_LIGHT_OPTIMISATION})
partscope_precompile_headers(partscope_gui partscope_gui <QJsonObject> <QPainter> <QWidget>)
set_target_properties(partscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
