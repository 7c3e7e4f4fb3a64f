#!/bin/sh -e
# Rebuilds the files in this folder. It needs clang, lld, LLVM's tools, and GNU ld for x86.
# powerpc64-elfv1 is not rebuilt. It is `int first(int x){return x+1;} int second(int x){return x*7;}`,
# compiled by clang with `-O2 -fPIC -mabi=elfv1` and linked by GNU ld for powerpc64 with `-shared`.
cd "$(dirname "$0")"
: "${LLVM:=-19}"
small=-Wl,-z,max-page-size=16,-z,common-page-size=16,-z,noseparate-code,-z,norelro,--build-id

# usage: link OUTPUT ARCHITECTURE LINKER FLAG...
link() {
	output=$1 architecture=$2 linker=$3
	shift 3
	"clang$LLVM" --target="$architecture-linux-gnu" -fuse-ld="$linker" -nostdlib -O1 \
		$small "$@" -o "$output"
	chmod -x "$output"
}

library="-fPIC -shared stubs.c"
for architecture in x86_64 i386; do
	link $architecture-lld $architecture lld $library
	link $architecture-lld-ibt $architecture lld $library -fcf-protection
	link $architecture-gnu $architecture bfd $library
	link $architecture-gnu-now $architecture bfd $library -Wl,-z,now
	link $architecture-gnu-ibt $architecture bfd $library -fcf-protection -Wl,-z,ibtplt
done
link x86_64-lld-retpoline x86_64 lld $library -Wl,-z,retpolineplt
link aarch64-lld aarch64 lld $library
link aarch64-lld-bti-pac aarch64 lld $library -mbranch-protection=standard -Wl,-z,pac-plt

echo 'int first(void){return 0;} int second(void){return 0;} int taken(void){return 0;}' >callees.c
link callees.so i386 lld -fPIC -shared callees.c
link i386-lld-fixed i386 lld -fno-pic -no-pie -Wl,-e,caller stubs.c callees.so
rm callees.c callees.so

link labels aarch64 lld -shared -Wa,-L -Wl,--discard-none labels.s

for file in x86_64-lld powerpc64-elfv1; do
	"llvm-objcopy$LLVM" --only-keep-debug $file $file.debug
	"llvm-objcopy$LLVM" --strip-all --add-gnu-debuglink=$file.debug $file $file-stripped
done
