#!/bin/bash
# Writes this set's documents, which are manuals of Debian 12, to docs/ beside this file. Needs apt-get, dpkg and groff.
set -euo pipefail
out=${1:-$(cd "$(dirname "$0")" && pwd)/docs}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"
(cd "$work" && apt-get download -qq wget tar grep gzip findutils sudo logrotate mount login maint-guide ufw)
for package in "$work"/*.deb; do dpkg -x "$package" "$work"; done

for page in wget.1 tar.1 grep.1 gzip.1 find.1 xargs.1 sudo.8 logrotate.8 fstab.5 login.defs.5 ufw.8; do
    gzip -dc "$work/usr/share/man/man${page##*.}/$page.gz" | groff -t -mandoc -Tutf8 -P-cbou >"$out/$page.txt" 2>/dev/null
done
cp "$work/usr/share/doc/maint-guide/maint-guide.en.pdf" "$out/maint-guide.pdf"
