# Usage: sh fork.sh PID_FILE COMMAND...
# Starts COMMAND and returns at once, as fork does. PID_FILE holds its pid until it has ended.
#
# A job started with & ignores SIGINT, and some shells cannot undo that. So the command runs in the
# foreground of a watcher, and it frees the caller by ending this shell with a signal that no shell reports.

pid_file=$1
shift
(
    # The watcher outlives the command, and keeps its own word on a killed command to itself.
    trap : HUP INT QUIT TERM
    exec 9>&2 2>/dev/null
    sh -c 'echo $$ >"$1"; kill -PIPE "$2"; shift 2; exec "$@" 2>&9 9>&-' sh "$pid_file" $$ "$@"
    rm -f "$pid_file"
)
# With a command to follow, the shell cannot run the watcher in its own process.
exit 1
