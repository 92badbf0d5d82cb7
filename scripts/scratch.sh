# Sourced by the scripts that run the CLI on the provider in bin/. Sets root, cli
# and work, a new folder that the caller removes.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cli=$("$root/scripts/tool" cli)
work=$(mktemp -d)

# The user's own settings must not point a scratch run at a real Foreman, or at real state.
unset "${!FOREMAN_@}" "${!TF_@}"
export CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1 TF_INPUT=0 TF_CLI_CONFIG_FILE=$work/cli.tfrc
# Less work for the CLI and the provider: no logs that would be discarded, and fewer garbage collections.
export TF_LOG_SDK=off GOGC=400
cat >"$TF_CLI_CONFIG_FILE" <<CONFIG
provider_installation {
  dev_overrides { "terraform.local/metal/foreman" = "$root/bin" }
}
CONFIG
