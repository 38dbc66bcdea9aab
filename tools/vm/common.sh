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

# this_system: such as "debian 12 on x86_64".
this_system() (
	ID='an unknown system' VERSION_ID=''
	# shellcheck disable=SC1091
	[[ ! -e /etc/os-release ]] || . /etc/os-release
	echo "$ID${VERSION_ID:+ $VERSION_ID} on $(uname -m)"
)

is_debian_12() { [[ $(this_system) == 'debian 12 on x86_64' ]]; }

has_apt() { command -v apt-get >/dev/null && [[ -s /var/lib/dpkg/status ]]; }

has_package() { [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

refuse_spaces() {
	[[ $cache$top != *[[:space:]]* ]] ||
		die "the kernel's build cannot handle the space in '$top' or '$cache'." \
			"Move the checkout, or set CPUCLK_CACHE."
}

# install_packages PACKAGE...: installs those that are missing, on any system that has apt.
install_packages() (
	local package missing=() as_root=()

	for package; do has_package "$package" || missing+=("$package"); done
	((${#missing[@]})) || return 0
	if [[ -n ${CPUCLK_IN_ROOT:-} ]]; then
		# The files of enter's root all belong to the user, so a pretended root is enough.
		as_root=(env FAKEROOTDONTTRYCHOWN=1 fakeroot)
	elif ((EUID)); then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
		as_root=(sudo)
	fi
	lock packages
	logged "Installing ${missing[*]}" "$cache/packages.log" apt_install "${as_root[*]}" "${missing[@]}"
)

# apt_install PREFIX PACKAGE...
apt_install() {
	$1 apt-get -qq update &&
		$1 env DEBIAN_FRONTEND=noninteractive apt-get -qqy -oDPkg::Lock::Timeout=600 install --no-install-recommends "${@:2}"
}

# need_packages PACKAGE...: the same, for what must be Debian 12's.
need_packages() {
	[[ -z ${CPUCLK_NO_GUEST:-} ]] || return 0
	is_debian_12 || die "this needs Debian 12 on x86_64, and here is $(this_system)." \
		"'$vm/enter COMMAND' runs a command in a root of it."
	refuse_spaces
	install_packages "$@"
}

# The Debian packages that the tools are built with.
tool_packages() { sed -n 's/^# packages://p' "$top"/tools/*/build.mk; }

# build_here TARGET...: builds for this machine, whichever its distribution.
build_here() {
	# shellcheck disable=SC2046 # one package to a word
	! has_apt || install_packages gcc libc6-dev $(tool_packages) || exit
	"$top/tools/packaging/check-build-tools" || exit
	mkdir -p "$top/build"
	(logged "Building the tools" "$top/build/tools.log" env MAKEFLAGS='' flock "$top/build" make -j"$(nproc)" -C "$top" "$@")
}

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
