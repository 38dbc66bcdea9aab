# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the rig's scripts share: the cache, the check of the host, and Debian's packages.

vm=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034 # for the scripts that source this file
top=$(dirname "$(dirname "$vm")")
cache=$(readlink -m "${CPUCLK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cpuclk}")
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# digest FILE...: a short name for the contents, so that a change builds anew.
digest() { cat "$@" | sha256sum | cut -c1-12; }

# lock NAME: waits for whoever else prepares NAME. Held until this shell ends.
lock() {
	local fd

	mkdir -p "$cache"
	exec {fd}>"$cache/$1.lock"
	flock "$fd"
}

need_debian_12() {
	local system

	# shellcheck disable=SC1091
	system=$(. /etc/os-release && echo "$ID ${VERSION_ID:-unstable}") || system=unknown
	system+=" on $(uname -m)"
	[[ $system == 'debian 12 on x86_64' ]] ||
		die "the virtual machine needs Debian 12 on x86_64, and this is $system." \
			"Use a debian:12 container; the module itself builds anywhere with 'make'."
	[[ $cache$top != *[[:space:]]* ]] ||
		die "the kernel's build cannot handle the space in '$top' or '$cache'." \
			"Move the checkout, or set CPUCLK_CACHE."
}

# need_packages PACKAGE...: installs those that are missing. The rig's only use of sudo.
need_packages() (
	local package missing=() sudo=()

	need_debian_12
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	if ((EUID)); then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
		sudo=(sudo)
	fi
	echo "Installing ${missing[*]}" >&2
	lock packages
	"${sudo[@]}" apt-get -qq update >&2
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qqy -oDPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" >&2
)

# mirror SUITE: where this system gets SUITE from, whichever form its sources have.
mirror() {
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v suite="$1" '$1 == suite && $2 == "main" && $3 !~ /^cdrom/ && !n++ { print $3 }' | grep . ||
		die "apt has no source for '$1 main'; add it to /etc/apt/sources.list"
}

# own_apt PROGRAM ARGUMENT...: apt with lists in the cache, so that downloads need no privilege.
own_apt() {
	"$1" -qq "-oDir::Etc::SourceList=$cache/apt/sources.list" -oDir::Etc::SourceParts=- \
		"-oDir::State::Lists=$cache/apt/lists" "-oDir::Cache=$cache/apt" \
		-oAcquire::Languages=none -oAcquire::Retries=3 "-oAPT::Sandbox::User=$(id -un)" "${@:2}"
}

own_apt_update() (
	local suite uri type

	lock apt
	mkdir -p "$cache/apt/lists/partial"
	for suite in bookworm bookworm-security; do
		uri=$(mirror $suite) || exit
		for type in deb deb-src; do
			echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $suite main"
		done
	done >"$cache/apt/sources.list"
	own_apt apt-get update
)

# logged WHAT LOG COMMAND...: announces a long step, and shows its output only if it fails.
logged() {
	echo "$1 (log: $2)" >&2
	(set -e && "${@:3}") >"$2" 2>&1 &
	wait $! || { tail -n 30 "$2" >&2 && die "failed: $1"; }
}
