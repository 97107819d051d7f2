ibconform_library(ipoib_plugin DEPENDS ipoib)

# The same as a shared library. It has its own copy of all that it uses, which must be compiled to
# run at any address.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../*.cpp ../frames/*.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
foreach(codec bits codec cm mc_member_record notice path_record)
  list(APPEND sources ../../wire/${codec}.cpp)
endforeach()
add_library(ipoib-reference MODULE ${sources})
target_link_libraries(ipoib-reference PRIVATE fmt::fmt)
target_compile_options(ipoib-reference PRIVATE -O0)  # Only tests load it, and it builds faster so.
set_target_properties(ipoib-reference PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
