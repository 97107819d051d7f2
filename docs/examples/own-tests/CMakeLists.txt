cmake_minimum_required(VERSION 3.25)
project(own_tests LANGUAGES C CXX)

find_package(ibconform REQUIRED)

ibconform_add_tests(own_tests descriptions.cpp)

enable_testing()
add_test(NAME own_tests
         COMMAND ibconform::ibconform run --tests $<TARGET_FILE:own_tests> --filter vendor.*)
