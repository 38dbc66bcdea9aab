# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The quick checks of packaging; "make test-install" has the slow ones.
# packages: git

version() { sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf"; }

in_top() { MAKEFLAGS='' make -s -C "$TOP" "$@"; }

# machines: host
test_archive_is_the_tracked_tree_and_repeats() {
	[[ -e $TOP/.git ]] || skip "not a git checkout"
	archive=$TOP/build/cpuclk-$(version).tar.gz
	in_top dist
	cp "$archive" first
	expect_eq files "$(tar -tf first)" "$(git -C "$TOP" ls-files | sed "s#^#cpuclk-$(version)/#")"
	tar -xf first
	expect_error "dist from the archive" 'needs a git checkout' make -C "cpuclk-$(version)" dist
	in_top dist
	expect "the same bytes again" cmp first "$archive"
}

test_path_with_a_space_is_refused_and_cleans_no_neighbour() {
	mkdir -p 'my files' headers
	cp -r "$TOP"/{Makefile,dkms.conf,tools} 'my files'
	echo '%:; touch ../called' >headers/Makefile
	expect_error "make" 'path with a space' make -C 'my files' KDIR="$PWD/headers"
	make -s -C 'my files' KDIR="$PWD/headers" clean
	expect "the kernel's build is not called" test ! -e called
}

test_version_stands_in_one_place() {
	expect_eq "files with the version, apart from output shown in the docs" \
		"$(cd "$TOP" && grep -rlIE --exclude-dir={.git,build} --exclude={'*.md','.*.cmd','*.mod.c'} \
			"(^|[^0-9.])$(version | sed 's/\./\\./g')([^0-9.]|\$)" .)" ./dkms.conf
}

test_staged_install_is_whole_and_uninstall_leaves_nothing() {
	stage="$PWD/a stage"
	in_top install DESTDIR="$stage"
	for file in usr/src/cpuclk-"$(version)"/{dkms.conf,Kbuild,module/main.c} \
		usr/local/{bin/cpuclk,lib/libcpuclk.so,include/cpuclk.h}; do
		expect "installed" test -e "$stage/$file"
	done
	expect_match "version of the command" "$("$stage/usr/local/bin/cpuclk" --version)" " $(version)\$"
	in_top uninstall DESTDIR="$stage"
	expect_eq "left over" "$(find "$stage" ! -type d -o -iname '*cpuclk*')" ""
}

test_sudo_leaves_the_checkout_to_its_owner() {
	((EUID == 0)) || skip "needs root, to play sudo"
	mkdir checkout headers
	cp -r "$TOP"/{Makefile,dkms.conf,tools} checkout/
	chown -R nobody: checkout
	# shellcheck disable=SC2016 # for make
	printf 'modules:\n\ttouch $(M)/cpuclk.ko\n' >headers/Makefile
	SUDO_UID=$(id -u nobody) SUDO_GID=$(id -g nobody) MAKEFLAGS='' \
		make -C checkout module install-lib KDIR="$PWD/headers" DESTDIR="$PWD/stage"
	expect_eq "owners" "$(stat -c %U checkout/{cpuclk.ko,build/libcpuclk.a} stage/usr/local/lib/libcpuclk.a | xargs)" \
		"nobody nobody root"
	expect_eq "root's files in the checkout" "$(find checkout -user root)" ""
}

test_make_keeps_off_a_package_that_is_half_installed() {
	((EUID == 0)) || skip "needs root"
	for state in installed half-configured unpacked; do
		printf '#!/bin/sh\nprintf %s\n' $state >dpkg-query
		chmod +x dpkg-query
		PATH=$PWD:$PATH expect_error $state 'apt-get remove cpuclk-dkms' "$TOP/tools/packaging/dkms-module" check
	done
}
