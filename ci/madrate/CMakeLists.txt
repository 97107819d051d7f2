add_executable(madrate EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(madrate PRIVATE spec ibumad)
