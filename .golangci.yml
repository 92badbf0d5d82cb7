version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forcetypeassert
    - makezero
    - misspell
    - nilerr
    - predeclared
    - unconvert
    - usestdlibvars
    - usetesting
    - depguard
  settings:
    staticcheck:
      # Errors reach users as whole sentences, and often start with "Foreman".
      checks: [all, -ST1005]
    depguard:
      rules:
        no-lab-in-the-provider:
          files: ["!$test", "**/provider/**", "**/foreman/**", "**/power/**", "**/internal/install/**", "**/internal/machine/**", "**/internal/marker/**", "**/internal/hosts/**"]
          deny:
            - pkg: terraform-provider-foreman/lab
              desc: the lab is never part of the provider binary
            - pkg: os/exec
              desc: the provider runs no outside program
        no-terraform-below-the-provider:
          files: ["!$test", "!**/provider/**", "**/foreman/**", "**/power/**", "**/internal/install/**", "**/internal/machine/**", "**/internal/marker/**", "**/internal/hosts/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin
              desc: only provider/ knows Terraform
        independent-stand-in:
          files: ["**/lab/standin/**"]
          deny:
            - pkg: terraform-provider-foreman/foreman
              desc: the stand-in shares no types with the client
formatters:
  enable:
    - gofmt
