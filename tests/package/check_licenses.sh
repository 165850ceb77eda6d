#!/usr/bin/env bash
# usage: check_licenses.sh LICENSES_FOLDER BINARY...
# Checks that a package for Linux carries the licence texts of what it holds, and that each of the
# binaries takes libcsv, which is under the LGPL, from a shared library within the package.
set -euo pipefail

fail() { echo "check_licenses.sh: $*" >&2; exit 1; }

while read -r name words; do
  grep -qF "$words" "$1/$name.txt" || fail "$1/$name.txt does not say \"$words\""
done <<'END'
Apache-2.0 TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION
boost Boost Software License
cli11 Redistribution and use in source and binary forms
cub Copyright
cuda NVIDIA
fmt Permission is hereby granted
LGPL-2.1 GNU LESSER GENERAL PUBLIC LICENSE
libcsv Lesser General Public
libcudacxx Apache
minizip This notice may not be removed
nlohmann-json Permission is hereby granted
nvtx NVIDIA
spdlog Permission is hereby granted
thrust Apache
END

for binary in "${@:2}"; do
  binary=$(realpath "$binary")
  [[ $(ldd "$binary") == *"libcsv.so.3 => ${binary%/*}/"* ]] ||
    fail "$binary does not use the package's own libcsv.so.3"
done
echo "ok: the licence texts, and libcsv as a shared library"
