@rem "npm start" runs the broker with exec, so that signals reach it and not a shell. Windows has no exec.
@%*
