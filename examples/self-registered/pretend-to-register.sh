#!/bin/sh
# Makes the two calls with which a machine named $NAME registers. It does not run
# $COMMAND, which would register and reconfigure the computer that Terraform is on.
set -eu

url=$(printf '%s\n' "$COMMAND" | sed -n "s/.* '\(http[^'?]*\).*/\1/p")
header=$(printf '%s\n' "$COMMAND" | sed -n "s/.*'\(Authorization: [^']*\)'.*/\1/p")

# The tokens go through standard input, to stay off the command line.
script=$(printf 'header = "%s"\n' "$header" | curl --fail --silent --show-error --config - "$url" \
  --data-urlencode "host[name]=$NAME" --data "host[hostgroup_id]=$HOSTGROUP_ID&host[managed]=false&host[build]=false")
built=$(printf '%s\n' "$script" | grep -o '/unattended/built?token=[0-9a-f-]*' | head -n 1)
printf 'url = "%s"\n' "${url%/register}$built" | curl --fail --silent --show-error --config - --data ''
