#!/bin/sh
MILLRACE_INVOKED_AS=$0 exec node "$(dirname "$(readlink -f "$0")")/../dist/cli.js" acls "$@"
