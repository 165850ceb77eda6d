find_package(PNG 1.6 REQUIRED)
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)

# The archive is preferred, so that no minizip has to travel with an installed Kerndock.
# libzip would spare some code, but the system's build is a shared library that brings OpenSSL into
# every process that embeds Kerndock. Nor does it tell where a stored entry lies in the file, which
# lets many threads read one array.
kerndock_find_library(minizip minizip/unzip.h FILES libminizip.a minizip LINK ZLIB::ZLIB)

# libcsv is under the LGPL, by which users must be able to replace it. It is therefore never linked
# statically, whatever the cache remembers, and a copy of the shared library travels with Kerndock.
if(csv_LIBRARY MATCHES "libcsv\\.a$")
  unset(csv_LIBRARY CACHE)
endif()
if(WIN32)
  kerndock_find_library(csv csv.h FILES libcsv.dll.a csv)
  cmake_path(GET csv_LIBRARY PARENT_PATH folder)
  find_file(csv_DLL NAMES libcsv.dll csv.dll PATHS "${folder}/../bin" "${folder}"
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(shared_csv "${csv_DLL}")
  cmake_path(GET csv_DLL FILENAME soname)
  set(destination bin)
else()
  kerndock_find_library(csv csv.h FILES libcsv.so)
  file(REAL_PATH "${csv_LIBRARY}" shared_csv)
  set(soname libcsv.so.3)
  set(destination lib/kerndock)
endif()
configure_file("${shared_csv}" "${PROJECT_BINARY_DIR}/${destination}/${soname}" COPYONLY)
install(FILES "${PROJECT_BINARY_DIR}/${destination}/${soname}" DESTINATION ${destination})

kerndock_host_library(formats DEPENDS core platform
  LIBRARIES PNG::PNG JPEG::JPEG minizip::minizip csv::csv nlohmann_json::nlohmann_json)
kerndock_cold_sources(formats formats.cpp npy.cpp partial_reads.cpp archives/keys.cpp
  archives/npz.cpp archives/safetensors.cpp tables/header.cpp tables/outline.cpp)
