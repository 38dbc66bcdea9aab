# SPDX-License-Identifier: GPL-2.0-only
.PHONY: bench
bench: ## count what reading the clocks costs, beside the other ways; B=... picks one
	@tools/vm/enter tools/bench/run $(B)
