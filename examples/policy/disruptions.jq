# May this plan erase, restart, turn off or delete a machine in use? Prints a line for
# each change that may, and then exits with 5. For any other plan it prints nothing.
#
#   terraform plan -out=tfplan
#   terraform show -json tfplan | jq -r -f disruptions.jq

def effect:
  .change as $change
  | if $change.after_unknown.disruption? == true then
      {
        foreman_build_token: "erase a machine in use",
        foreman_disk_wipe: "erase every disk of a machine",
        foreman_reboot: "restart a machine",
        foreman_job: "run a job on machines",
        foreman_power_state: "turn a machine off, or start an armed one",
        foreman_registered_host: "delete the record of \($change.before.fqdn)"
      }[.type] // "disrupt a machine in use"
    elif $change.actions | index("delete") | not then empty
    # in_use is null in a state that has not been refreshed since an upgrade.
    elif .type == "foreman_registered_host" or (.type == "foreman_host" and $change.before.in_use != false) then
      "delete the record of \($change.before.fqdn)"
    elif .type == "foreman_power_state" and $change.before.on_destroy == "off" then "turn a machine off"
    else empty
    end;

if has("planned_values") | not then error("this is not the JSON of a plan") else . end
| [
    (.resource_changes[]? | select(.mode == "managed" and (.type | startswith("foreman_"))) | "\(.address) may \(effect)"),
    (.action_invocations[]? | select(.type == "foreman_reboot") | "\(.address) may restart a machine"),
    (.action_invocations[]? | select(.type == "foreman_job") | "\(.address) may run a job on machines")
  ]
| if length == 0 then empty else .[], error("the plan may disrupt machines in use") end
