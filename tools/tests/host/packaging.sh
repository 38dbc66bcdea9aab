# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The quick checks of packaging; "make test-install" has the slow ones.
# packages: git

release() { sed -n 's/^PACKAGE_VERSION="\([^+"]*\).*/\1/p' "$TOP/dkms.conf"; }

version() { "$TOP/tools/packaging/version"; }

in_top() { MAKEFLAGS='' make -s -C "$TOP" "$@"; }

# machines: host
test_archive_is_the_tracked_tree_and_repeats() {
	[[ -e $TOP/.git ]] || skip "not a git checkout"
	archive=$TOP/build/cpuclk-$(version).tar.gz
	in_top dist
	cp "$archive" first
	expect_eq files "$(tar -tf first)" "$(git -C "$TOP" ls-files | sed "s#^#cpuclk-$(version)/#")"
	tar -xf first
	expect_eq "its version, without git" "$("cpuclk-$(version)/tools/packaging/version")" "$(version)"
	expect "its spec's version" grep -qx "Version: *$(version)" "cpuclk-$(version)/tools/packaging/rpm/cpuclk.spec"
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

test_release_stands_only_in_dkms_conf_and_the_spec() {
	expect_eq "files with the release, apart from the docs and the tests of old releases" \
		"$(cd "$TOP" && grep -rlIE --exclude-dir={.git,build} --exclude={'*.md','.*.cmd','*.mod.c'} \
			"(^|[^0-9.])$(release | sed 's/\./\\./g')([^0-9.]|\$)" . | grep -v '^./tools/tests/' | sort | xargs)" \
		'./dkms.conf ./tools/packaging/rpm/cpuclk.spec'
}

# Past 9 to 10, and all in one second, so that neither text nor time would put them in order.
test_version_rises_with_each_commit() {
	mkdir -p outer/tree/tools/packaging
	cp "$TOP/tools/packaging/version" outer/tree/tools/packaging/
	echo 'PACKAGE_VERSION="1.2.3"' >outer/tree/dkms.conf
	commit() { GIT_COMMITTER_DATE='1700000000 +0000' git -C "$1" -c user.name=test -c user.email=test@example.org \
		-c commit.gpgsign=false commit -q --allow-empty -m next; }
	git init -q outer && commit outer
	before=$(outer/tree/tools/packaging/version)
	expect_eq "inside another project's checkout" "$before" 1.2.3
	git init -q outer/tree
	for count in $(seq 11); do
		commit outer/tree
		now=$(outer/tree/tools/packaging/version)
		expect_eq "commit $count" "$now" "1.2.3+$count.g$(git -C outer/tree rev-parse HEAD | cut -c1-7)"
		! command -v dpkg >/dev/null || expect "dpkg's order" dpkg --compare-versions "$now" gt "$before"
		before=$now
	done
}

test_staged_install_is_whole_and_uninstall_leaves_nothing() {
	stage="$PWD/a stage"
	in_top install DESTDIR="$stage"
	for file in usr/src/cpuclk-"$(version)"/{dkms.conf,Kbuild,module/main.c} usr/lib/modules-load.d/cpuclk.conf \
		usr/local/lib/systemd/system/cpuclk-writer.service usr/local/share/cpuclk/cpuclk.dashboard.json \
		usr/local/{bin/cpuclk,lib/libcpuclk.so,include/cpuclk.h}; do
		expect "installed" test -e "$stage/$file"
	done
	expect_eq "version of the command" "$("$stage/usr/local/bin/cpuclk" --version)" "cpuclk $(version)"
	expect "version for DKMS" grep -qxF "PACKAGE_VERSION=\"$(version)\"" "$stage/usr/src/cpuclk-$(version)/dkms.conf"
	in_top uninstall DESTDIR="$stage"
	expect_eq "left over" "$(find "$stage" ! -type d -o -iname '*cpuclk*')" ""
}

test_an_ordinary_user_installs_all_but_the_module() {
	mkdir bin home
	# To make, root is then an ordinary user too.
	printf '#!/bin/sh\necho 1000\n' | install /dev/stdin bin/id
	PATH=$PWD/bin:$PATH HOME=$PWD/home
	expect_error "a prefix that is not theirs" 'sudo, or a folder of your own' in_top install PREFIX=/proc/none
	# shellcheck disable=SC2088 # as a shell that does not expand it
	expect_match "it says what is left out" "$(in_top install PREFIX='~/my tools')" 'without the module'
	expect_range "the command answers" "$('home/my tools/bin/cpuclk' tsc --hz)" 100000000 10000000000
	expect "the library" test -e 'home/my tools/lib/libcpuclk.so'
	in_top uninstall PREFIX="$HOME/my tools"
	expect_eq "left over" "$(find home ! -type d)" ""
}

test_root_leaves_the_module_alone_under_another_prefix() {
	mkdir bin
	printf '#!/bin/sh\necho 0\n' | install /dev/stdin bin/id
	PATH=$PWD/bin:$PATH
	# With -n, nothing is installed.
	steps() { in_top -n "$@" | grep -oE 'dkms-module (un)?install|bin/cpuclk"' | xargs -d '\n'; }
	for target in install uninstall; do
		for prefix in "$PWD/tools" /opt/cpuclk '/usr/local/my tools' '/opt/x /usr'; do
			expect_eq "$target in $prefix" "$(steps $target PREFIX="$prefix")" 'bin/cpuclk"'
		done
		for prefix in /usr/local /usr/; do
			expect_eq "$target in $prefix" "$(steps $target PREFIX=$prefix)" "dkms-module $target bin/cpuclk\""
		done
	done
}

test_sudo_leaves_the_checkout_to_its_owner() {
	((EUID == 0)) || skip "needs root, to play sudo"
	mkdir checkout headers
	cp -r "$TOP"/{Makefile,dkms.conf,module,tools} checkout/
	chown -R nobody: checkout
	# shellcheck disable=SC2016 # for make
	printf 'modules:\n\ttouch $(M)/cpuclk.ko\n' >headers/Makefile
	SUDO_UID=$(id -u nobody) SUDO_GID=$(id -g nobody) MAKEFLAGS='' \
		make -C checkout module install-lib CFLAGS=-O0 KDIR="$PWD/headers" DESTDIR="$PWD/stage"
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

# The words of SUSE's modprobe. The other programs play a host on which the module is built and not loaded.
test_a_refused_load_names_its_cause() {
	[[ ! -d /sys/module/cpuclk ]] || skip "the module is loaded here"
	mkdir bin
	for program in stat readlink modinfo; do printf '#!/bin/sh\n' | install /dev/stdin bin/$program; done
	refused() {
		printf '#!/bin/sh\necho "modprobe: ERROR: %s" >&2; exit 1\n' "$1" | install /dev/stdin bin/modprobe
		PATH=$PWD/bin:$PATH "$TOP/tools/packaging/live-module" load
	}
	said=$(refused "module 'cpuclk' is unsupported")
	expect_match "on SLES" "$said" 'allow_unsupported_modules 1'
	expect_no_match "on SLES" "$said" 'Secure Boot'
	expect_match "a rejected key" "$(refused "could not insert 'cpuclk': Key was rejected by service")" 'Secure Boot'
}
