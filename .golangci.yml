version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, modernize, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports point one way. Each rule names all of Laurel that its packages may use.
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/page/**", "**/internal/pace/**", "**/internal/number/**", "**/internal/glob/**", "**/internal/secret/**", "**/internal/calendar/**", "**/internal/testclient/**", "**/internal/web/console/**", "**/internal/demo/**"]
          deny: &laurel [{pkg: github.com/laurel/laurel, desc: see docs/architecture.md}]
        vfs:
          list-mode: lax
          files: ["**/internal/vfs/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/vfs
        journal:
          list-mode: lax
          files: ["**/internal/journal/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/vfs
        backup:
          list-mode: lax
          files: ["**/internal/backup/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/journal
            - github.com/laurel/laurel/internal/vfs
        ordered:
          list-mode: lax
          files: ["**/internal/ordered/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/pace
            - github.com/laurel/laurel/internal/page
        resp:
          list-mode: lax
          files: ["**/internal/resp/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/number
        tabular:
          list-mode: lax
          files: ["**/internal/tabular/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/calendar
            - github.com/laurel/laurel/internal/number
        hub:
          list-mode: lax
          files: ["**/internal/hub/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/glob
        script:
          list-mode: lax
          files: ["**/internal/script/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/number
            - github.com/laurel/laurel/internal/resp
            - github.com/laurel/laurel/internal/script
        board:
          list-mode: lax
          files: ["**/internal/board/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/calendar
            - github.com/laurel/laurel/internal/number
            - github.com/laurel/laurel/internal/ordered
        boardmodel:
          list-mode: lax
          files: ["**/internal/boardmodel/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/testclient
        keyspace:
          list-mode: lax
          files: ["**/internal/keyspace/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/board
            - github.com/laurel/laurel/internal/ordered
            - github.com/laurel/laurel/internal/pace
        command:
          list-mode: lax
          files: ["**/internal/command/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/board
            - github.com/laurel/laurel/internal/calendar
            - github.com/laurel/laurel/internal/glob
            - github.com/laurel/laurel/internal/hub
            - github.com/laurel/laurel/internal/script
            - github.com/laurel/laurel/internal/keyspace
            - github.com/laurel/laurel/internal/number
            - github.com/laurel/laurel/internal/ordered
            - github.com/laurel/laurel/internal/page
            - github.com/laurel/laurel/internal/resp
        engine:
          list-mode: lax
          files: ["**/internal/engine/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/command
            - github.com/laurel/laurel/internal/hub
            - github.com/laurel/laurel/internal/keyspace
            - github.com/laurel/laurel/internal/pace
            - github.com/laurel/laurel/internal/page
        migrate:
          list-mode: lax
          files: ["**/internal/migrate/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/number
            - github.com/laurel/laurel/internal/resp
            - github.com/laurel/laurel/internal/secret
        web:
          list-mode: lax
          files: ["**/internal/web/*.go", "!$test"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/board
            - github.com/laurel/laurel/internal/command
            - github.com/laurel/laurel/internal/tabular
            - github.com/laurel/laurel/internal/web/console
        mirror:
          list-mode: lax
          files: ["**/internal/mirror/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/board
            - github.com/laurel/laurel/internal/command
            - github.com/laurel/laurel/internal/glob
            - github.com/laurel/laurel/internal/keyspace
            - github.com/laurel/laurel/internal/pace
            - github.com/laurel/laurel/internal/secret
        server:
          list-mode: lax
          files: ["**/internal/server/**"]
          deny: *laurel
          allow:
            - github.com/laurel/laurel/internal/command
            - github.com/laurel/laurel/internal/engine
            - github.com/laurel/laurel/internal/hub
            - github.com/laurel/laurel/internal/keyspace
            - github.com/laurel/laurel/internal/pace
            - github.com/laurel/laurel/internal/page
            - github.com/laurel/laurel/internal/resp
formatters:
  enable: [gofmt, goimports]
