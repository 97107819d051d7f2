cmake_minimum_required(VERSION 3.25)
project(ibconform VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "InfiniBand conformance suite and reference stack")

include(ci/cmake/toolchain.cmake)
include(ci/cmake/targets.cmake)

find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(pugixml REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PCAP REQUIRED IMPORTED_TARGET libpcap)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)

string(MAKE_C_IDENTIFIER ibconform_version_${PROJECT_VERSION} version_mark)

enable_testing()
ibconform_precompile_headers()
# Ninja starts in this order, and hwtests is one long unit that would else be left to run alone.
ibconform_add_folders(hwtests reference conformance golden fuzz ci)
