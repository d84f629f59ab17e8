# shellcheck shell=bash
# What the scripts in this folder share. Slurm gives them almost no environment, not even a PATH.
# Bash's own PATH then ends in the working directory.
export PATH=${BASH_SOURCE%/*}/../../../bin:${PATH%:.}

# The settings, which docs/fleet.md explains.
SETTINGS=/etc/default/gpubench-slurm
export DRAIN=never HOLD=node NODE=${SLURMD_NODENAME:-${HOSTNAME%%.*}}
if [ -e $SETTINGS ]; then
    set -a
    # shellcheck source=/dev/null
    . $SETTINGS
    set +a
fi

log() {
    logger --stderr --tag gpubench-slurm -- "$NODE: $*"
}

# Usage: ask SECONDS COMMAND ...
# Runs a command that may hang, and logs why it failed. Only a success prints anything.
ask() {
    local output
    if output=$(timeout --kill-after 1 "$@" 2>&1); then
        printf '%s' "$output"
    else
        log "${*:2} failed: ${output:-no answer within $1 s}"
        return 1
    fi
}

# Sets `node` to what Slurm says of this node, a field or a few to a line.
read_node() {
    node=$(ask 10 scontrol --all --details show node "$NODE")
}

# Usage: node_field NAME
# The rest of the line that starts with that field. Comments and the like come later in `node`.
node_field() {
    sed -n "/^ *$1=/{s///p;q}" <<<"$node"
}
