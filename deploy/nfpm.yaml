# Read by deploy/package, which sets the variables.
name: xrcat
version: ${VERSION}
arch: ${ARCH}
platform: linux
section: net
maintainer: The xrcat project
license: MIT
description: |
  Catalogue of an X-Road ecosystem's services and their changes
  xrcat asks a Security Server who is in the ecosystem and what they offer,
  keeps the answers with their history, and serves them over HTTP.
recommends: [ca-certificates]
contents:
  - {src: "${STAGE}/xrcat", dst: /usr/bin/xrcat, expand: true, file_info: {mode: 0755}}
  - {src: deploy/xrcat.service, dst: /usr/lib/systemd/system/xrcat.service, file_info: {mode: 0644}}
  - {dst: /etc/xrcat, type: dir, file_info: {mode: 0755}}
  - {src: deploy/xrcat.toml, dst: /etc/xrcat/xrcat.toml, type: config|noreplace, file_info: {mode: 0640, group: xrcat}}
  - {src: "${STAGE}/completion.bash", dst: /usr/share/bash-completion/completions/xrcat, expand: true, file_info: {mode: 0644}}
  - {src: "${STAGE}/completion.fish", dst: /usr/share/fish/vendor_completions.d/xrcat.fish, expand: true, file_info: {mode: 0644}}
  - {src: "${STAGE}/completion.zsh", dst: /usr/share/zsh/vendor-completions/_xrcat, packager: deb, expand: true, file_info: {mode: 0644}}
  - {src: "${STAGE}/completion.zsh", dst: /usr/share/zsh/site-functions/_xrcat, packager: rpm, expand: true, file_info: {mode: 0644}}
  - {src: LICENSE, dst: /usr/share/doc/xrcat/copyright, file_info: {mode: 0644}}
  - {src: deploy/alerts.yml, dst: /usr/share/doc/xrcat/alerts.yml, file_info: {mode: 0644}}
  - {src: docs/*.md, dst: /usr/share/doc/xrcat/, file_info: {mode: 0644}}
scripts:
  preinstall: deploy/scripts/preinstall
  postinstall: deploy/scripts/postinstall
  preremove: deploy/scripts/preremove
overrides:
  deb: {depends: [passwd]}
  rpm: {depends: [shadow-utils]}
