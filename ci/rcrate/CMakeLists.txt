add_executable(rcrate EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(rcrate PRIVATE mthca_stack)
