find_package(PNG 1.6 REQUIRED)
find_package(JPEG REQUIRED)
kerndock_host_library(formats DEPENDS core platform LIBRARIES PNG::PNG JPEG::JPEG)
