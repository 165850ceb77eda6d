kerndock_host_library(platform DEPENDS core LIBRARIES Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  # Boost's thread pool comes with Winsock, though it opens no socket.
  target_link_libraries(kerndock_platform PRIVATE shell32 shlwapi ws2_32)
else()
  kerndock_cold_sources(platform *.cpp posix/*.cpp EXCEPT thread_pool.cpp)
endif()
