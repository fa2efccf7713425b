#!/bin/sh
cli="$(dirname "$(readlink -f "$0")")/../dist/cli.js"
[ "$1" = -daemon ] || exec node "$cli" start "$@"

shift
logs=${LOG_DIR:-logs}
mkdir -p "$logs" || exit
nohup node "$cli" start "$@" >>"$logs/millrace.out" 2>&1 </dev/null &
echo "Started as process $!, which logs to $logs/millrace.out. To stop it: kill $!"
