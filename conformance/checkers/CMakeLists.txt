ibconform_library(checkers DEPENDS spec PkgConfig::PCAP)
