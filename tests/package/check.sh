#!/usr/bin/env bash
# usage: check.sh ARCHIVE
# Unpacks a package outside the checkout, and uses it as the guide says to.
set -euo pipefail

archive=$(realpath "$1")
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
mkdir kerndock
tar -xzf "$archive" -C kerndock --strip-components=1
prefix=$folder/kerndock
examples=$prefix/share/kerndock/examples
unset KERNDOCK_PLUGIN_PATH
export XDG_DATA_HOME=$folder/data KERNDOCK_CACHE_DIR=$folder/cache

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || { echo "${*:2}: \"$1\" is not in: $output" >&2; exit 1; }
  echo "ok: ${*:2}"
}

"$here/check_licenses.sh" "$prefix/share/doc/kerndock/licenses" "$prefix/bin/kerndock" \
  "$prefix/lib/libkerndock.so.1"

cat >job.json <<'END'
{"buffers": {"a": {"dtype": "float32", "shape": [1000], "fill": "i"}},
 "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
 "checks": [{"buffer": "c", "equals": "2 * i"}]}
END
expect '"status":"passed"' kerndock/bin/kerndock run job.json --json

# An application needs no nvcc, so a broken one does no harm.
CUDACXX=/bin/false cmake -S "$examples" -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build cmake >/dev/null
expect '11 22 33' cmake/add
expect 'settles at 0.6;' cmake/iterate 128

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
read -ra shared < <(pkg-config --cflags --libs kerndock)
read -ra static < <(pkg-config --cflags --libs kerndock-static)
cc "$examples/add.c" "${shared[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir kerndock)" -o add
cc "$examples/add.c" "${static[@]}" -o add_static
expect '11 22 33' ./add

# A plugin's author, with the SDK.
cmake -S "$examples/static_plugin" -B one_file -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
  -DKERNDOCK_CUDA_ARCHITECTURES= >/dev/null
cmake --build one_file >/dev/null

# The static library holds no libcsv, and leads an application to the package's own.
for program in cmake/add_static ./add_static; do
  expect "libcsv.so.3 => $prefix/" ldd $program
done

plugins=$(pkg-config --variable=plugindir kerndock-static)
rm "$prefix"/lib/libkerndock.so*
expect '11 22 33' env KERNDOCK_PLUGIN_PATH="$plugins" cmake/add_static
expect '11 22 33' env KERNDOCK_PLUGIN_PATH="$plugins" ./add_static
rm -r "$prefix"
expect '5 10 15' one_file/one_file
