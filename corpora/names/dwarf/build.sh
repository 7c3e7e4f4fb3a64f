#!/bin/sh -e
# Rebuilds the libraries here. The code of each starts at 0x1000.
link="ld.lld -shared -x -z max-page-size=4096 -z norelro -z separate-code -Ttext=0x1000"
flags="-g -O2 -fPIC -fcf-protection=none -fdebug-prefix-map=$PWD=/src"

clang --target=x86_64-unknown-freebsd14 -g -fPIC -fdebug-compilation-dir=/src -c labels.S unlabelled.S goto.c
$link labels.o unlabelled.o goto.o -o labels.so

# usage: split NAME VALUE COMPILER...
split() {
    name=$1 value=$2
    shift 2
    "$@" $flags -gsplit-dwarf -DVALUE=$value -c inline.c -o $name.o
    $link $name.o -o $name.so
}
split gcc4 1 gcc -gdwarf-4
split gcc5 2 gcc -gdwarf-5 -fdebug-types-section
split clang4 3 clang -gdwarf-4
split clang5 4 clang -gdwarf-5
for name in gcc4 clang4 clang5; do llvm-dwp $name.dwo -o $name.dwp; done

# usage: share NAME DWZ_FLAGS...
share() {
    name=$1
    shift
    for value in 1 2; do
        gcc $flags -DVALUE=$value -c inline.c -o $name.o
        $link $name.o -o $name$value.so
    done
    dwz -m $name.sup "$@" ${name}1.so ${name}2.so
    mv ${name}1.so $name.so
    rm ${name}2.so
}
share altlink -M /usr/lib/debug/.dwz/shared.debug
share sup5 --dwarf-5 -M ../share/shared.debug
rm ./*.o
