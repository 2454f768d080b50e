version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [adress] # Swedish, in the registries' replies
    # Imports run in one direction between the wings. See docs/architecture.md.
    depguard:
      rules:
        leaves:
          files: ["${base-path}/scheduler/**", "${base-path}/internal/model/details/**", "!$test"]
          deny: &ours
            - pkg: github.com/xrcat/xrcat
              desc: this wing may not import that one (see docs/architecture.md)
        catalog:
          files: ["${base-path}/catalog/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/internal/model/details
          deny: *ours
        model:
          files: ["${base-path}/internal/model/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
          deny: *ours
        analysis:
          files: ["${base-path}/internal/analysis/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
          deny: *ours
        source:
          files: ["${base-path}/internal/source/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/source
          deny: *ours
        persistence:
          files: ["${base-path}/persistence/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
          deny: *ours
        collect:
          files: ["${base-path}/internal/collect/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
            - github.com/xrcat/xrcat/internal/source
            - github.com/xrcat/xrcat/internal/collect
            - github.com/xrcat/xrcat/scheduler
          deny: *ours
        actors:
          files: ["${base-path}/actors/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/collect
          deny: *ours
        publish:
          files: ["${base-path}/internal/publish/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
            - github.com/xrcat/xrcat/internal/publish
          deny: *ours
        service:
          files: ["${base-path}/internal/service/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
            - github.com/xrcat/xrcat/internal/collect
            - github.com/xrcat/xrcat/internal/publish
            - github.com/xrcat/xrcat/internal/service
          deny: *ours
        lister:
          files: ["${base-path}/lister/**", "!${base-path}/lister/internal/web/**", "!${base-path}/lister/internal/legacy/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
            - github.com/xrcat/xrcat/internal/publish
            - github.com/xrcat/xrcat/internal/service
            - github.com/xrcat/xrcat/lister
          deny: *ours
        lister-web:
          files: ["${base-path}/lister/internal/web/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
            - github.com/xrcat/xrcat/internal/publish
            - github.com/xrcat/xrcat/internal/service
            - github.com/xrcat/xrcat/lister
            - github.com/xrcat/xrcat/persistence
          deny: *ours
        lister-legacy:
          files: ["${base-path}/lister/internal/legacy/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/xrcat/xrcat/catalog
            - github.com/xrcat/xrcat/internal/model
            - github.com/xrcat/xrcat/internal/analysis
            - github.com/xrcat/xrcat/internal/publish
            - github.com/xrcat/xrcat/internal/service
            - github.com/xrcat/xrcat/lister
            - github.com/xrcat/xrcat/internal/source/xroad
          deny: *ours
        testkit:
          files: ["${base-path}/cmd/**", "!**/demo*.go", "!$test"]
          deny:
            - {pkg: github.com/xrcat/xrcat/internal/testkit, desc: only tests and the demo use the test kit}
        sql:
          files: [$all, "!${base-path}/internal/testkit/**", "!${base-path}/persistence/**", "!${base-path}/internal/collect/importer/**", "!$test"]
          deny:
            - {pkg: gorm.io, desc: SQL belongs to persistence and the importer}
            - {pkg: github.com/jackc/pgx, desc: SQL belongs to persistence and the importer}
        protoactor:
          files: [$all, "!${base-path}/internal/testkit/**", "!${base-path}/actors/**", "!${base-path}/internal/collect/cluster/**", "!$test"]
          deny:
            - {pkg: github.com/asynkron/protoactor-go, desc: actors belong to actors and the cluster}
        web:
          files: [$all, "!${base-path}/internal/testkit/**", "!${base-path}/lister/**", "!$test"]
          deny:
            - {pkg: github.com/danielgtaylor/huma, desc: routes and pages belong to the lister}
            - {pkg: github.com/a-h/templ, desc: routes and pages belong to the lister}
        http:
          files: ["${base-path}/catalog/**", "${base-path}/internal/model/**", "${base-path}/internal/analysis/**", "${base-path}/actors/**", "${base-path}/persistence/**", "!$test"]
          deny:
            - {pkg: net/http, desc: this part knows nothing of HTTP}
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
