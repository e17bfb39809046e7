file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(partscope_widgets STATIC ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
partscope_enable_unity_build(partscope_widgets)
set_target_properties(partscope_widgets PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(partscope_widgets PUBLIC partscope_hierarchy partscope_annotation Qt6::Widgets
                      PRIVATE Qt6::Svg Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)
partscope_precompile_headers(partscope_widgets partscope_widgets <QPainter> <QWidget>)
