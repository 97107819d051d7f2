ibconform_library(fabric DEPENDS spec topology PkgConfig::PCAP)
