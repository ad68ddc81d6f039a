version: "2"

run:
  build-tags: [real]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - sloglint
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # The three stages meet through topics, and never directly.
      rules:
        shippers:
          files: ["**/shippers/**", "!$test"]
          deny: [{pkg: laggard/processors}, {pkg: laggard/sinks}]
        processors:
          files: ["**/processors/**", "!$test"]
          deny: [{pkg: laggard/shippers}, {pkg: laggard/sinks}]
        sinks:
          files: ["**/sinks/**", "!$test"]
          deny: [{pkg: laggard/shippers}, {pkg: laggard/processors}]
        topics:
          files: ["**/topics/*.go", "!$test"]
          deny: [{pkg: laggard/}]
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # Results are deterministic, and tests pin them exactly.
      disable: [float-compare]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [laggard]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
