# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the project's commands do on a host that cannot run guests.
# machines: host

# on_fedora COMMAND...: with another system's name, and no package that dpkg knows of.
on_fedora() {
	printf 'ID=fedora\nVERSION_ID=42\n' >os-release
	# shellcheck disable=SC2016 # for the inner shell
	env -u CPUCLK_IN_ROOT unshare --map-root-user --mount sh -ec 'mount --bind os-release /etc/os-release
		mount --bind /dev/null /var/lib/dpkg/status; exec "$@"' - "$@"
}

need_namespaces() { on_fedora true || skip "needs a user namespace"; }

test_make_test_runs_what_it_can_and_names_the_rest() {
	need_namespaces
	said=$(on_fedora "$TOP/tools/tests/anywhere" packaging/path_with_a_space other_hosts/refusals)
	expect_match "a test that needs only make" "$said" '^1 passed, 0 failed$'
	expect_match "one that needs the rig" "$said" '^Left out: other_hosts/, for want of Debian 12'
	expect_match "the guests" "$said" '^Left out: .*guest.*here is fedora 42 .*debian:12 container'
}

test_refusals_name_a_fix_for_this_host() {
	need_namespaces
	expect_error "a guest" 'fedora 42 .*debian:12 container' on_fedora "$TOP/tools/vm/enter" true
	expect_error "packages" "built on Debian or Ubuntu.*make install" on_fedora "$TOP/tools/packaging/build-deb"
	CC=false expect_error "no compiler" 'dnf install gcc jansson-devel' "$TOP/tools/packaging/check-build-tools"
}
