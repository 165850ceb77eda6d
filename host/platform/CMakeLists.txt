kerndock_host_library(platform DEPENDS core LIBRARIES Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
