#!/bin/sh
# Moves the work off a node before it is erased. If this fails, nothing is erased.
set -eu

# A blank machine is not in the cluster yet.
[ "$FOREMAN_HOST_IN_USE" = true ] || exit 0

# The lab has no cluster, so this only keeps a log. On Kubernetes, run:
#   kubectl drain "$FOREMAN_HOST_SHORTNAME" --ignore-daemonsets --delete-emptydir-data --timeout=15m
echo "drained $FOREMAN_HOST_SHORTNAME" >>cluster.log
