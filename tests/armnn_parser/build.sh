#!/usr/bin/env bash
# Builds DIR/dump_options around Arm NN 23.08's own option parser, on Debian 12 for amd64.
# Debian 12 has only Arm NN 20.08, so the source and the library come from Debian 13. They are
# unpacked into DIR: nothing is installed, and the system's apt state is left alone.
# Usage: build.sh DIR
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
mkdir -p "$1"
cd "$1"
mkdir -p apt/{lists/partial,cache/archives/partial,none} debs root
: >apt/status

mirror=$(sed -n '/^URIs: /{s///p;q}' /etc/apt/sources.list.d/debian.sources)
for kind in deb deb-src; do
  echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main"
done >apt/sources.list
cat >apt/conf <<END
Dir::Etc::sourcelist "$PWD/apt/sources.list";
Dir::Etc::sourceparts "$PWD/apt/none";
Dir::State::lists "$PWD/apt/lists";
Dir::State::status "$PWD/apt/status";
Dir::Cache "$PWD/apt/cache";
Acquire::Retries "3";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
apt=(apt-get -qq -c "$PWD/apt/conf")
"${apt[@]}" update --error-on=any
"${apt[@]}" source --tar-only --download-only armnn
tar xf armnn_23.08.orig.tar.xz armnn-23.08/{delegate,include,profiling,third-party,src/armnnUtils}
(cd debs && "${apt[@]}" download libarmnn33t64 libc6 libstdc++6 libgcc-s1)
for deb in debs/*.deb; do dpkg-deb -x "$deb" root; done

# libarmnn needs a newer glibc than the system's, so the program uses the unpacked loader.
lib=$PWD/root/usr/lib/x86_64-linux-gnu
g++ -std=c++17 -DNDEBUG -w \
  -Iarmnn-23.08/{include,profiling,third-party,src/armnnUtils} \
  -Iarmnn-23.08/delegate/{classic/include,common/include,include} \
  "$here/dump_options.cc" armnn-23.08/delegate/common/src/DelegateOptions.cpp \
  "$lib/libarmnn.so.33" \
  -Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,"$lib" \
  -Wl,--dynamic-linker,"$lib/ld-linux-x86-64.so.2" \
  -o dump_options
