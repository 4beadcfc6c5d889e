find_package(Qt6 6.2 QUIET COMPONENTS Widgets)
if(NOT Qt6_FOUND)
  message(STATUS "No Qt 6: leaving out the viewer")
  return()
endif()

graphlens_sources(sources graph panels state timeline widgets window)
qt_wrap_cpp(sources state/session.hpp)
graphlens_library(viewer SOURCES ${sources} PUBLIC graphlens::exporters Qt6::Widgets PRIVATE graphlens::source)
target_compile_definitions(graphlens_viewer PUBLIC QT_NO_KEYWORDS)

# Parsing Qt's headers is most of the cost of each file, and ccache does not cache what uses a precompiled one.
# The time that matters is spent in Qt and in the core.
target_precompile_headers(graphlens_viewer PRIVATE
  <QApplication> <QLabel> <QLineEdit> <QMouseEvent> <QPainter> <QTableView> <QTextBrowser> <QThreadPool> <QToolBar>
  <fmt/core.h> <filesystem> <set> <span> <unordered_set>)
target_compile_options(graphlens_viewer PRIVATE -Og)
set_target_properties(graphlens_viewer PROPERTIES CXX_COMPILER_LAUNCHER "")

qt_add_resources(icon desktop/icon.qrc)
add_executable(graphlens-view main.cpp ${icon})
target_link_libraries(graphlens-view PRIVATE graphlens::viewer)
target_compile_options(graphlens-view PRIVATE -Og)
