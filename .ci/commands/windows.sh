# shellcheck shell=bash
# build for Windows with MinGW and test under Wine; unoptimised, unless given --release

mingw=x86_64-w64-mingw32
windows_libraries=$PWD/build/windows-libraries

# unpack_sources FOLDER PACKAGE... leaves the system's own lists of packages as they are.
unpack_sources() (
  mkdir -p "$1/lists/partial"
  cd "$1" || exit
  # shellcheck disable=SC2016,SC1091
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    "Created-By: Packages" "Release: $(source /etc/os-release && echo "$VERSION_CODENAME")" |
    sort -u >sources.list
  local options=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source "${@:2}" >/dev/null
)

# build_small_libraries PREFIX SOURCES. libcsv is under the LGPL, and so has to be a DLL.
build_small_libraries() {
  local source
  for source in "$2"/minizip-*/{ioapi,unzip,zip}.c; do
    "$mingw-gcc-posix" -O2 -w -I"$1/include" -c "$source" -o "$source.o"
    "$mingw-ar" rcs "$1/lib/libminizip.a" "$source.o"
  done
  "$mingw-gcc-posix" -O2 -w -shared -static-libgcc "$2"/libcsv-*/libcsv.c -o "$1/bin/libcsv.dll" \
    -Xlinker --out-implib="$1/lib/libcsv.dll.a"
  install -D -t "$1/include/minizip" "$2"/minizip-*/*.h
  cp "$2"/libcsv-*/csv.h "$1/include"
}

# keep_license LIBRARY FILE... puts the texts where host/cmake/licenses.cmake looks for them.
keep_license() {
  mkdir -p "$windows_libraries/Library/share/$1"
  cat "${@:2}" >"$windows_libraries/Library/share/$1/copyright"
}

# conda-forge has Windows builds of most libraries. minizip and libcsv are compiled from
# the system's source packages, and those in C++ are used as headers.
install_windows_libraries() {
  local prefix=$windows_libraries/Library sources=$windows_libraries/sources
  local texts=$windows_libraries/licenses
  conda_install "$windows_libraries" --platform win-64 zlib libpng libjpeg-turbo libffi lz4-c zstd
  update_package_lists minizip libcsv
  unpack_sources "$sources" minizip libcsv
  build_small_libraries "$prefix" "$sources"
  keep_license libcsv "$sources"/libcsv-*/debian/copyright
  keep_license minizip "$sources"/minizip-*/debian/copyright
  keep_license libjpeg-turbo "$texts/libjpeg-turbo/LICENSE.md" \
    "$prefix/share/doc/libjpeg-turbo/README.ijg"
  keep_license libpng "$texts/libpng/LICENSE"
  keep_license libffi "$texts/libffi/LICENSE"
  keep_license lz4 "$texts/lz4-c/lib/LICENSE"
  keep_license zstd "$texts/zstd/LICENSE"
  keep_license vcruntime "$texts/vc14_runtime/LICENSE.TXT"
  keep_license zlib "$texts/zlib/LICENSE"
  rm -rf "$sources"
  ln -sf /usr/include/{boost,CLI,fmt,nlohmann,spdlog} "$prefix/include"
}

install_windows_nvrtc() {
  pip_install --target "$windows_libraries/wheels" --platform win_amd64 --only-binary :all: \
    'nvidia-cuda-nvrtc==13.0.*'
  mv "$windows_libraries/wheels/nvidia/cu13" "$windows_libraries/cuda"
}

set_up_windows() {
  need_program "$mingw-g++-posix" g++-mingw-w64-x86-64-posix
  need_program ld.lld lld
  need_program llvm-ar llvm
  need_program wine wine
  need_file /usr/lib/wine/wine64 wine64
  need_program dpkg-source dpkg-dev
  set_up_build
  [[ -e $windows_libraries/Library/include/spdlog && -e $windows_libraries/licenses/zstd ]] ||
    install_windows_libraries
  [[ -e $windows_libraries/cuda ]] || install_windows_nvrtc
}

preset="mingw-quick"
if [[ ${1:-} == --release ]]; then
  preset=mingw
  shift
fi
set_up_windows
cmake --preset $preset --log-level=WARNING --no-warn-unused-cli >/dev/null
cmake --build build/$preset
python3 tests/windows/run.py build/$preset "$@"
