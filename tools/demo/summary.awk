# SPDX-License-Identifier: GPL-2.0-only
# Picks the results out of the demonstration's output.
/^\$ / { command = $3 }
/^This machine:/ { print "On this machine, with no module and no root:" }
command == "tsc" && /^[0-9]+$/ { printf "  The TSC ticks at %.0f MHz.\n", $1 / 1e6 }
command == "measure" && $1 ~ /^[0-9]+$/ && $2 > 0 && !measured++ { printf "  CPU %d really runs at %.0f MHz.\n", $1, $2 }
command == "run" && $1 ~ /^[0-9]+$/ && $2 == "cycles" { printf "  The awk loop took %.0f million cycles%s.\n", $1 / 1e6, $3 ? " " $3 : "" }
/^\$ insmod/ { print "In the guest, whose emulated processor knows the truth:" }
/^A program zeroes/ { who = "a program" }
/^Firmware zeroes/ { who = "firmware" }
who && $3 == "MHz" { mhz[$1] = $2 }
who && $1 == "turbostat" {
	printf "  While %s resets the counters at a true %s MHz, cpuclk reads %s and turbostat %s.\n", who, mhz["truth"], mhz["cpuclk"], $2
	who = ""
}
command == "why" && /^(Slow|Healthy|Unknown)/ { print "  With a failing power supply, cpuclk why says: " $0 }
command == "report" && /^ *(Why|Hit):/ { $1 = $1; print "  The next morning, cpuclk report says: " $0 }
