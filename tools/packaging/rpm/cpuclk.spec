# SPDX-License-Identifier: GPL-2.0-only
# Built by "make rpm", or by "rpmbuild -tb" on the source archive; both write the whole version here.
# It uses only rpm's own macros, so that any distribution's rpmbuild takes it.
Name:           cpuclk
Version:        0.3.0
Release:        1%{?dist}
Summary:        Measured clock of each x86-64 CPU
License:        GPL-2.0-only AND MIT
Source0:        cpuclk-%{version}.tar.gz
ExclusiveArch:  x86_64
BuildRequires:  gcc make jansson-devel libevent-devel libpfm-devel ncurses-devel sqlite-devel pkgconfig
Suggests:       cpuclk-dkms

%global units cpuclk-metrics.timer cpuclk-writer.service cpuclk-recorder.service

%description
The cpuclk command shows the real clock of each CPU and what holds it back,
counts the cycles that a program uses, and writes metrics for Prometheus.
It works alone, and does more with the kernel module in cpuclk-dkms.

%package dkms
Summary:        Measured clock of each x86-64 CPU - kernel module
License:        GPL-2.0-only
BuildArch:      noarch
Requires:       dkms gcc kmod make
Recommends:     openssl

%description dkms
The module reads the APERF and MPERF counters of each CPU, keeps totals that
survive resets, and publishes them in sysfs, procfs and perf. DKMS builds it
for each installed kernel that has its headers, and it loads at boot.

%package -n libcpuclk
Summary:        Core cycles of a region of code - shared library
License:        MIT

%description -n libcpuclk
libcpuclk counts the core cycles that a region of code uses, and reads the
clocks of all CPUs.

%package -n libcpuclk-devel
Summary:        Core cycles of a region of code - development files
License:        MIT
Requires:       libcpuclk%{?_isa} = %{version}-%{release}

%description -n libcpuclk-devel
The header, the static library, the manual and an example for libcpuclk.

%prep
%setup -q

%build
%set_build_flags
%make_build tools

%install
%make_install PREFIX=%{_prefix} LIBDIR=%{_libdir}
# rpm finds what a library provides, and strips it, only if it is executable.
chmod 755 %{buildroot}%{_libdir}/libcpuclk.so.*.*

%pre
# A writer that had series for each CPU keeps them, until its operator switches. The old unit is still in place.
unit=%{_prefix}/lib/systemd/system/cpuclk-metrics.service
if [ -e $unit ] && ! grep -q BY= $unit; then
	mkdir -p "/etc/systemd/system/cpuclk-.service.d"
	printf '%%s\n' '# Left by an upgrade of cpuclk. Delete it to switch to series for each package.' '[Service]' Environment=BY=cpu \
		>"/etc/systemd/system/cpuclk-.service.d/by-cpu.conf"
fi

%preun
if [ "$1" -eq 0 ]; then
	[ ! -d /run/systemd/system ] || systemctl stop %{units} || :
	systemctl --no-reload disable %{units} 2>/dev/null || :
	# node_exporter would serve the last figures for ever.
	rm -f /var/lib/prometheus/node-exporter/cpuclk.prom /etc/systemd/system/cpuclk-.service.d/by-cpu.conf
	rmdir /etc/systemd/system/cpuclk-.service.d 2>/dev/null || :
fi

%postun
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || :
	[ "$1" -eq 0 ] || systemctl try-restart %{units} || :
fi

%preun dkms
dkms remove -m cpuclk -v %{version} --all || :
[ "$1" -ne 0 ] || /usr/libexec/cpuclk/live-module unload

# Only by then has the old version gone, and have headers from the same transaction arrived.
%posttrans dkms -p /bin/bash
. /usr/src/cpuclk-%{version}/dkms.conf
status=0
dkms add -m cpuclk -v %{version} || :
for makefile in /lib/modules/*/build/Makefile; do
	kernel=$(cut -d/ -f4 <<<"$makefile")
	[[ -e $makefile && $kernel =~ $BUILD_EXCLUSIVE_KERNEL ]] || continue
	dkms install -m cpuclk -v %{version} -k "$kernel" && continue
	echo "cpuclk: the module does not build for $kernel; mend what DKMS names above, then run:" \
		"dkms install cpuclk/%{version} -k $kernel" >&2
	status=1
done
/usr/libexec/cpuclk/live-module load
exit $status

%post -n libcpuclk -p /sbin/ldconfig

%postun -n libcpuclk -p /sbin/ldconfig

%files
%license LICENSE*
%doc README.md docs
%{_bindir}/cpuclk
%{_mandir}/man1/*
%{_datadir}/bash-completion/completions/cpuclk
%{_datadir}/cpuclk
%{_prefix}/lib/systemd/system/*

%files dkms
%license LICENSE
/usr/src/cpuclk-%{version}
/usr/lib/modules-load.d/cpuclk.conf
/usr/libexec/cpuclk

%files -n libcpuclk
%license LICENSE-MIT
%{_libdir}/libcpuclk.so.*

%files -n libcpuclk-devel
%{_includedir}/*
%{_libdir}/libcpuclk.a
%{_libdir}/libcpuclk.so
%{_libdir}/pkgconfig/*
%{_mandir}/man3/*
%{_datadir}/doc/libcpuclk
