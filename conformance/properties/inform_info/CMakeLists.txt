find_package(rapidcheck REQUIRED)
ibconform_unit_tests(inform_info_properties DEPENDS spec sa rapidcheck)
