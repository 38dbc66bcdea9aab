# SPDX-License-Identifier: GPL-2.0-only
obj-$(CPUCLK_TESTS) += tools/tests/modules/
