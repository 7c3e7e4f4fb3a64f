#!/bin/sh -e
# Rebuilds the files in this folder, each linked as FreeBSD links a module for its architecture.
# It needs clang, lld and LLVM's tools.
cd "$(dirname "$0")"
: "${LLVM:=-19}"

# usage: compile ARCHITECTURE FLAG...
compile() {
	architecture=$1
	shift
	"clang$LLVM" --target="$architecture-unknown-freebsd14" -O2 -g -fdebug-compilation-dir=/src \
		-ffreestanding -fno-unroll-loops -fno-omit-frame-pointer "$@" -c module.c -o module.o
}
shared="-shared -Bsymbolic -z notext -z max-page-size=16 -z norelro"

compile x86_64 -mcmodel=kernel -fno-pic
"ld.lld$LLVM" -r --build-id=sha1 module.o -o amd64.ko
compile i386 -fno-pic
"ld.lld$LLVM" $shared module.o -o i386.ko
compile aarch64 -fPIC
"ld.lld$LLVM" $shared module.o -o arm64.ko
"llvm-objcopy$LLVM" --only-keep-debug amd64.ko amd64.ko.debug
chmod -x ./*.ko
rm module.o
