# What the stand-in tools share. Each is run through a link in MACHINE/bin, and has set $machine.

tool=${0##*/}
transcripts=$machine/../corpora/recording/transcripts
printf '%s\n' "$tool $*" >>"$machine/calls"

# Succeeds if the machine has this condition, such as "not-root".
is() {
    [ -e "$machine/$1" ]
}

# Usage: fail STATUS MESSAGE
fail() {
    printf '%s\n' "$tool: $2" >&2
    exit "$1"
}

# Prints a sysctl's value. The file has lines of "name: value", and the last for a name counts.
setting() {
    awk -v start="$1: " 'index($0, start) == 1 { value = substr($0, length(start) + 1) }
        END { print value }' "$machine/sysctls"
}

# Usage: transcript FILE COMMAND STREAM
# Prints what the real COMMAND wrote to STREAM, which is stdout or stderr.
transcript() {
    awk -v command="\$ $2" -v stream="--- $3" '
        $0 == command { found = 1; next }
        found && /^--- exit/ { exit }
        found && /^--- / { wanted = ($0 == stream); next }
        wanted' "$transcripts/$1"
}
