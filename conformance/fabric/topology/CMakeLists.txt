pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
find_package(Iconv REQUIRED)
ibconform_library(topology DEPENDS spec PkgConfig::ARCHIVE ${Iconv_LIBRARIES})
# So a program that builds topologies, but reads none, needs no libarchive.
set_property(SOURCE builder.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
