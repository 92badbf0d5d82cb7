#!/bin/sh
# Puts a node into service once it is healthy. It can run twice, if an apply is killed.
set -eu

# The lab has no cluster, so this only keeps a log. On Kubernetes, run:
#   kubectl uncordon "$FOREMAN_HOST_SHORTNAME"
echo "uncordoned $FOREMAN_HOST_SHORTNAME" >>cluster.log
