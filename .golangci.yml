version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forcetypeassert
    - lll
    - makezero
    - misspell
    - nilerr
    - predeclared
    - unconvert
    - usestdlibvars
    - usetesting
  settings:
    staticcheck:
      # Errors reach users as whole sentences, and often start with "Foreman".
      checks: [all, -ST1005]
    lll:
      line-length: 160
      tab-width: 4
    # The layers, from the top: provider, its resource families, install, machine, marker, hosts, then foreman and power.
    depguard:
      rules:
        no-lab-in-the-provider:
          files:
            - "!$test"
            - "!${config-path}/lab/**"
            - "!${config-path}/internal/acctest/**"
            - "!${config-path}/internal/bench/**"
            - "${config-path}/**"
          deny:
            - { pkg: terraform-provider-foreman/lab, desc: "the lab is never part of the provider binary" }
            - { pkg: terraform-provider-foreman/internal/acctest, desc: "the test harness is never part of the provider binary" }
        only-configured-commands:
          files:
            - "!$test"
            - "!${config-path}/lab/**"
            - "!${config-path}/internal/acctest/**"
            - "!${config-path}/internal/bench/**"
            - "!${config-path}/internal/command/**"
            - "${config-path}/**"
          deny:
            - { pkg: os/exec, desc: "the provider runs no program but the commands that a configuration names" }
        no-terraform-below-the-provider:
          files:
            - "!$test"
            - "${config-path}/foreman/**"
            - "${config-path}/power/**"
            - "${config-path}/internal/install/**"
            - "${config-path}/internal/machine/**"
            - "${config-path}/internal/marker/**"
            - "${config-path}/internal/hosts/**"
            - "${config-path}/internal/kerberos/**"
            - "${config-path}/internal/backoff/**"
            - "${config-path}/internal/batch/**"
            - "${config-path}/internal/keyed/**"
            - "${config-path}/internal/idtag/**"
          deny:
            - { pkg: github.com/hashicorp/terraform-plugin, desc: "only provider/ knows Terraform" }
            - { pkg: terraform-provider-foreman/provider, desc: "imports point down the layout only" }
        resource-families:
          files:
            - "!$test"
            - "${config-path}/provider/internal/**"
          deny:
            - { pkg: terraform-provider-foreman/provider$, desc: "provider/ lists the families, so none of them imports it" }
        machine:
          files:
            - "!$test"
            - "${config-path}/internal/machine/**"
          deny:
            - { pkg: terraform-provider-foreman/internal/install, desc: "imports point down the layout only" }
        marker:
          files:
            - "!$test"
            - "${config-path}/internal/marker/**"
          deny:
            - { pkg: terraform-provider-foreman/internal/install, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/machine, desc: "imports point down the layout only" }
        hosts:
          files:
            - "!$test"
            - "${config-path}/internal/hosts/**"
          deny:
            - { pkg: terraform-provider-foreman/internal/install, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/machine, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/marker, desc: "imports point down the layout only" }
        foreman:
          files:
            - "!$test"
            - "${config-path}/foreman/**"
          deny:
            - { pkg: terraform-provider-foreman/internal/install, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/machine, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/marker, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/hosts, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/power, desc: "the Foreman client knows no BMC" }
        power:
          files:
            - "!$test"
            - "${config-path}/power/**"
          deny:
            - { pkg: terraform-provider-foreman/internal/install, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/machine, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/marker, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/internal/hosts, desc: "imports point down the layout only" }
            - { pkg: terraform-provider-foreman/foreman, desc: "the BMC drivers know no Foreman" }
            - { pkg: github.com/hashicorp/hcl, desc: "the BMC drivers know no HCL" }
        independent-stand-in:
          files:
            - "${config-path}/lab/standin/**"
          deny:
            - { pkg: terraform-provider-foreman/foreman, desc: "the stand-in shares no types with the client" }
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
